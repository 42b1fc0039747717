"""What the default method searches: an image, or a part of one, at its working size."""

import hashlib
import math
import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any, NamedTuple, cast

import cv2
import numpy as np

from .._core import verified as _core
from .._util.arrays import Bytes, Doubles, Flags, Floats, Ints
from ..layout.cutting import cut_source
from ..layout.cuttings import Cutting, Placing, Role
from ..neighbours import nearest
from ..reading import Size, Source
from ..reading.hiding import from_stencil
from ..reading.working import WorkingImage, read_working, resized_keypoints, resizing, working_size
from ..runtime import Bulky, Held
from .extraction import QUICK, TYPE, Recipe, sift
from .model import Features

MIN_FEATURES = 8  # with fewer, an image cannot match anything
_STRIPS = {Role.PANEL: 1.7, Role.PHOTO: 2.5}  # the least length of one, in its heights
_MIN_STRIP = 16  # working pixels
_SMOOTH, _PLAIN = 0.008, 0.001  # features for each pixel: of a strip, and of any other panel
_SCREENED = 0.75  # share of bursty features, from which dots or a mesh have crowded out the rest
_CACHE_BYTES = 400 * 2**20


class Described(NamedTuple):
    """The features of a picture. See cpp/features/picture.h."""

    keypoints: Floats
    descriptors: Bytes  # RootSIFT
    isolation: Ints

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self)


@dataclass(frozen=True, eq=False)
class Picture:
    """At the working size. Its features and pixels may lie in a file, or on a worker."""

    count: int  # of its features
    described: Callable[[], Described]
    size: Size  # the working size
    full_size: Size  # of its image
    digest: bytes  # of the content: equal for exact duplicates
    pixels: Callable[[], Bytes] | None  # as WorkingImage.for_core; None for a user's features
    placing: Placing = field(default_factory=Placing)
    parts: tuple[Picture, ...] = ()  # that were cut out of it, and have the features there
    source: Source | None = None  # of its image, where clones are sought at a finer size

    def __len__(self) -> int:
        return self.count

    @property
    def keypoints(self) -> Floats:
        return self.described().keypoints

    @property
    def descriptors(self) -> Bytes:
        return self.described().descriptors

    @property
    def with_parts(self) -> tuple[Picture, ...]:
        return self, *self.parts

    @property
    def smooth(self) -> bool:
        """Whether it is a strip or a panel on which keypoints find little, and all of it alike."""
        role, (short, long) = self.placing.role, sorted(self.size)
        if role not in _STRIPS or self.pixels is None or short < _MIN_STRIP:
            return False
        most = _SMOOTH if long >= _STRIPS[role] * short else _PLAIN if role is Role.PANEL else -1
        return len(self) <= most * short * long

    @cached_property
    def to_image(self) -> Doubles:
        """The (3, 3) map from its pixels to those of the full-size image."""
        x, y, width, height = self.placing.part or (0, 0, *self.full_size)
        matrix = resizing(self.size, (width, height))
        matrix[:2, 2] += x, y
        return matrix

    @property
    def share(self) -> float:
        """Of its image's area."""
        part = self.placing.part
        return math.prod(part[2:]) / math.prod(self.full_size) if part else 1

    def subset(self, kept: Flags) -> Picture:
        """With only those of its features."""
        keypoints, descriptors, isolation = self.described()
        own = Described(keypoints[kept], descriptors[kept], isolation[kept])
        return replace(self, count=len(own.keypoints), described=Held(own))

    def in_image(self, points: np.ndarray) -> Doubles:
        return np.asarray(points * self.to_image.diagonal()[:2] + self.to_image[:2, 2])

    def for_core(self) -> tuple[Floats, Bytes, Ints, Size, Bytes | None, bool, bool, bool]:
        pixels = self.pixels() if self.pixels else None
        printed = self.placing.role not in (Role.PHOTO, Role.PANEL)
        return *self.described(), self.size, pixels, self.placing.typeset, self.smooth, printed


class PixelCache:
    """The working images, or the features, used last, up to a fixed number of bytes.

    Sent to another process, it becomes the one cache that all tasks there share.
    """

    def __init__(self, capacity: int = _CACHE_BYTES) -> None:
        self._capacity, self._used = capacity, 0
        self._images: OrderedDict[bytes, Bytes | Described] = OrderedDict()
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return _cache_of_process, ()

    def get[Cached: (Bytes, Described)](self, digest: bytes, load: Callable[[], Cached]) -> Cached:
        with self._lock:
            if digest in self._images:
                self._images.move_to_end(digest)
                return cast(Cached, self._images[digest])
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
    number: int  # among the image's cuttings

    def __call__(self) -> Bytes:
        return self.cache.get(self.digest, self._read)

    def _read(self) -> Bytes:
        allowed = from_stencil(self.stencil) if self.stencil else None
        working = replace(read_working(self.source, None, self.detail), allowed=allowed)
        if self.number:
            working = cut_source(self.source, working, self.detail)[self.number].working
        return working.for_core()


def picture_of(
    image: Source | Features, mask: Source | None, detail: str, cache: PixelCache
) -> Picture:
    if isinstance(image, Features):
        size = working_size(image.size, detail)
        keypoints = resized_keypoints(image.keypoints.astype(float), image.size, size)
        return _picture(keypoints, image.descriptors, size, image.size, image.digest, None)
    source = image.pinned()
    working = read_working(source, mask, detail)
    stencil = working.stencil

    def keep(number: int, digest: bytes, pixels: Bytes) -> Callable[[], Bytes]:
        cache.get(digest, lambda: pixels)
        return _Reread(cache, digest, source, stencil, detail, number)

    return picture_of_cuttings(cut_source(source, working, detail), keep)


def picture_of_cuttings(
    cuttings: Sequence[Cutting], keep: Callable[[int, bytes, Bytes], Callable[[], Bytes] | None]
) -> Picture:
    """The first, with the others as its parts. ``keep`` takes each one's pixels."""

    def describe(number: int, parts: tuple[Picture, ...]) -> Picture:
        cutting = cuttings[number]
        pixels, full_size = cutting.working.for_core(), cutting.working.full_size
        digest = digest_of(pixels, None if number else full_size)
        if cutting.placing.role is not Role.PHOTO:
            layout = repr(
                [cutting.placing.role, *((part.digest, part.placing.part) for part in parts)]
            )
            digest = hashlib.sha256(digest + layout.encode()).digest()
        searched = replace(cutting.working, pixels=cutting.searched)
        picture = picture_of_working(
            searched,
            digest,
            keep(number, digest, pixels),
            TYPE if cutting.placing.typeset else QUICK,
        )
        return replace(picture, placing=cutting.placing, parts=parts)

    return describe(0, tuple(describe(number, ()) for number in range(1, len(cuttings))))


def picture_of_working(
    working: WorkingImage, digest: bytes, pixels: Callable[[], Bytes] | None, recipe: Recipe = QUICK
) -> Picture:
    picture = _picture(*sift(working, recipe), working.size, working.full_size, digest, pixels)
    if (
        recipe is QUICK
        and len(picture) >= recipe.budget_for(working)
        and not recipe.spreads(working)
    ):
        bursty = picture.described().isolation < _core.BURSTY_ISOLATION
        if bursty.mean() > _SCREENED:
            return picture_of_working(working, digest, pixels, replace(recipe, always_spread=True))
    return picture


def flattened(images: Sequence[Picture]) -> tuple[list[Picture], list[int]]:
    """All their pictures, in an order that only content decides, and the image of each."""
    found = [(each, number) for number, image in enumerate(images) for each in image.with_parts]
    found.sort(key=lambda each: (each[0].digest, images[each[1]].digest))
    return [picture for picture, _ in found], [number for _, number in found]


def digest_of(pixels: Bytes, full_size: Size | None) -> bytes:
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
    described = Described(keypoints.astype(np.float32), descriptors, isolation)
    return Picture(len(keypoints), Bulky(described, digest), size, full_size, digest, pixels)


def _root_sift(raw: Bytes) -> Bytes:
    """Arandjelović and Zisserman's square root, which matches better, at SIFT's norm of 512."""
    if not len(raw):
        return raw
    values = raw.astype(np.float32)
    values *= np.float32(512**2) / np.maximum(values.sum(axis=1, keepdims=True), 1)
    return np.asarray(cv2.convertScaleAbs(np.sqrt(values, out=values)), np.uint8)
