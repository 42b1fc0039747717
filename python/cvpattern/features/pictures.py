"""What the default method searches: an image, or a part of one, at its working size."""

import hashlib
import math
import threading
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import cv2
import numpy as np

from .._core import verified as _core
from .._util.arrays import Bytes, Doubles, Floats, Ints
from ..neighbours import nearest
from ..reading import Size, Source
from ..reading.hiding import from_stencil
from ..reading.working import WorkingImage, read_working, resized_keypoints, resizing, working_size
from .extraction import QUICK, sift
from .model import Features

MIN_FEATURES = 8  # with fewer, an image cannot match anything
_CACHE_BYTES = 400 * 2**20


@dataclass(frozen=True, eq=False)
class Picture:
    """Features at the working size. See cpp/features/picture.h."""

    keypoints: Floats
    descriptors: Bytes  # RootSIFT
    isolation: Ints
    size: Size  # the working size
    full_size: Size  # of its image
    digest: bytes  # of the content: equal for exact duplicates
    pixels: Callable[[], Bytes] | None  # as WorkingImage.for_core; None for a user's features
    # x, y, width and height in the full-size image, from its corner. None for the whole image.
    part: tuple[float, float, float, float] | None = None

    def __len__(self) -> int:
        return len(self.keypoints)

    @cached_property
    def to_image(self) -> Doubles:
        """The (3, 3) map from its pixels to those of the full-size image."""
        x, y, width, height = self.part or (0, 0, *self.full_size)
        matrix = resizing(self.size, (width, height))
        matrix[:2, 2] += x, y
        return matrix

    @property
    def share(self) -> float:
        """Of its image's area."""
        return math.prod(self.part[2:]) / math.prod(self.full_size) if self.part else 1

    def in_image(self, points: np.ndarray) -> Doubles:
        return np.asarray(points * self.to_image.diagonal()[:2] + self.to_image[:2, 2])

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
    """Pixels from the cache, or else from the source again, which may have gone or changed."""

    cache: PixelCache
    digest: bytes
    source: Source
    stencil: bytes | None
    detail: str

    def __call__(self) -> Bytes:
        return self.cache.get(self.digest, self._read)

    def _read(self) -> Bytes:
        allowed = from_stencil(self.stencil) if self.stencil else None
        return replace(read_working(self.source, None, self.detail), allowed=allowed).for_core()


def picture_of(
    image: Source | Features, mask: Source | None, detail: str, cache: PixelCache
) -> Picture:
    if isinstance(image, Features):
        size = working_size(image.size, detail)
        keypoints = resized_keypoints(image.keypoints.astype(float), image.size, size)
        return _picture(keypoints, image.descriptors, size, image.size, image.digest, None)
    image = image.pinned()
    working = read_working(image, mask, detail)
    pixels = working.for_core()
    digest = digest_of(pixels, working.full_size)
    cache.get(digest, lambda: pixels)
    reread = _Reread(cache, digest, image, working.stencil, detail)
    return picture_of_working(working, digest, reread)


def picture_of_working(
    working: WorkingImage, digest: bytes, pixels: Callable[[], Bytes] | None
) -> Picture:
    return _picture(*sift(working, QUICK), working.size, working.full_size, digest, pixels)


def digest_of(pixels: Bytes, full_size: Size) -> bytes:
    content = hashlib.sha256(repr(full_size).encode())
    content.update(pixels.data)
    return content.digest()


def _picture(
    keypoints: Doubles,
    raw: Bytes,
    size: Size,
    full_size: Size,
    digest: bytes,
    pixels: Callable[[], Bytes] | None,
) -> Picture:
    descriptors = _root_sift(raw)
    # Each feature finds itself first.
    isolation = nearest(descriptors, descriptors, _core.ISOLATION_RANK + 1).distance[:, -1].copy()
    return Picture(
        keypoints.astype(np.float32), descriptors, isolation, size, full_size, digest, pixels
    )


def _root_sift(raw: Bytes) -> Bytes:
    """Arandjelović and Zisserman's square root, which matches better, at SIFT's norm of 512."""
    if not len(raw):
        return raw
    values = raw.astype(np.float32)
    values *= np.float32(512**2) / np.maximum(values.sum(axis=1, keepdims=True), 1)
    return np.asarray(cv2.convertScaleAbs(np.sqrt(values, out=values)), np.uint8)
