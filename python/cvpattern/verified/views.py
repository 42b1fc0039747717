"""One image as the default method sees it."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import cv2
import numpy as np

from .._arrays import Bytes, Doubles, Floats, Ints
from .._core import verified as _core
from ..extraction import QUICK, sift
from ..features import Features
from ..neighbours import nearest
from ..reading import Size, Source
from ..working import WorkingImage, read_working, resized_keypoints, working_size

MIN_FEATURES = 8  # with fewer, an image cannot match anything
_CACHE_BYTES = 400 * 2**20


@dataclass(frozen=True, eq=False)
class View:
    """Features at the working size. See cpp/links/view.h."""

    keypoints: Floats
    descriptors: Bytes  # RootSIFT
    isolation: Ints
    size: Size  # the working size
    full_size: Size
    digest: bytes  # of the content: equal for exact duplicates
    pixels: Callable[[], Bytes] | None  # as WorkingImage.for_core; None for a user's features

    def __len__(self) -> int:
        return len(self.keypoints)

    def for_core(self) -> tuple[Floats, Bytes, Ints, Size, Bytes | None]:
        pixels = self.pixels() if self.pixels else None
        return self.keypoints, self.descriptors, self.isolation, self.size, pixels


class PixelCache:
    """The working images used last, up to a fixed number of bytes.

    Sent to another process, it becomes the one cache that all tasks there share.
    """

    def __init__(self, capacity: int = _CACHE_BYTES) -> None:
        self._capacity, self._used = capacity, 0
        self._images: OrderedDict[bytes, Bytes] = OrderedDict()
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return _cache_of_process, ()

    def get(self, digest: bytes, load: Callable[[], Bytes]) -> Bytes:
        with self._lock:
            if digest in self._images:
                self._images.move_to_end(digest)
                return self._images[digest]
        pixels = load()
        with self._lock:
            if self._images.setdefault(digest, pixels) is pixels:
                self._used += pixels.nbytes
            while self._used > self._capacity:
                self._used -= self._images.popitem(last=False)[1].nbytes
        return pixels


@cache
def _cache_of_process() -> PixelCache:
    return PixelCache()


@dataclass(frozen=True)
class _Reread:
    """Pixels from the cache, or else from the source again."""

    cache: PixelCache
    digest: bytes
    source: Source
    mask: Source | None
    detail: str
    size: Size

    def __call__(self) -> Bytes:
        return self.cache.get(self.digest, self._read)

    def _read(self) -> Bytes:
        pixels = read_working(self.source, self.mask, self.detail).for_core()
        if pixels.shape[::-1] != self.size:
            raise OSError(f"{self.source.name} was changed while it was being searched")
        return pixels


def view_of(image: Source | Features, mask: Source | None, detail: str, cache: PixelCache) -> View:
    if isinstance(image, Features):
        size = working_size(image.size, detail)
        keypoints = resized_keypoints(image.keypoints.astype(float), image.size, size)
        return _view(keypoints, image.descriptors, size, image.size, image.digest, None)
    working = read_working(image, mask, detail)
    pixels = working.for_core()
    digest = digest_of(pixels, working.full_size)
    cache.get(digest, lambda: pixels)
    reread = _Reread(cache, digest, image, mask, detail, working.size)
    return view_of_working(working, digest, reread)


def view_of_working(
    working: WorkingImage, digest: bytes, pixels: Callable[[], Bytes] | None
) -> View:
    return _view(*sift(working, QUICK), working.size, working.full_size, digest, pixels)


def digest_of(pixels: Bytes, full_size: Size) -> bytes:
    content = hashlib.sha256(repr(full_size).encode())
    content.update(pixels.data)
    return content.digest()


def _view(
    keypoints: Doubles,
    raw: Bytes,
    size: Size,
    full_size: Size,
    digest: bytes,
    pixels: Callable[[], Bytes] | None,
) -> View:
    descriptors = _root_sift(raw)
    # Each feature finds itself first.
    isolation = nearest(descriptors, descriptors, _core.ISOLATION_RANK + 1).distance[:, -1].copy()
    return View(
        keypoints.astype(np.float32), descriptors, isolation, size, full_size, digest, pixels
    )


def _root_sift(raw: Bytes) -> Bytes:
    """Arandjelović and Zisserman's square root, which matches better, at SIFT's norm of 512."""
    if not len(raw):
        return raw
    values = raw.astype(np.float32)
    values *= np.float32(512**2) / np.maximum(values.sum(axis=1, keepdims=True), 1)
    return np.asarray(cv2.convertScaleAbs(np.sqrt(values, out=values)), np.uint8)
