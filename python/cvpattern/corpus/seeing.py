"""What is taken from one image when it is read: a picture, features or only a glimpse."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from .._util.arrays import Bytes
from ..features import Features
from ..features.extraction import features_in
from ..features.pictures import Picture, PixelCache, picture_of
from ..reading import Size, Source
from ..reading.hiding import from_stencil
from ..reading.working import read_working, stencil_of
from ..relations.subjects import (
    Glimpse,
    glimpse_of_source,
    glimpse_of_working,
)


class Seen(NamedTuple):
    seen: Any  # what was asked for: a picture, features or a glimpse
    digest: str | None = None
    stencil: bytes | None = None
    glimpse: Glimpse | None = None


See = Callable[[Any, Source | None], Seen]  # of an image and its mask


def see_picture(
    image: Source | Features, mask: Source | None, detail: str, cache: PixelCache
) -> Seen:
    if isinstance(image, Features):
        return Seen(picture_of(image, mask, detail, cache))
    image = image.pinned()
    picture = picture_of(image, mask, detail, cache)
    assert picture.pixels
    glimpse = glimpse_of_working(picture.pixels(), picture.full_size)  # while they are in the cache
    return Seen(picture, image.digest, _stencil(mask, picture.full_size, detail), glimpse)


def see_features(image: Source | Features, mask: Source | None, detail: str) -> Seen:
    if isinstance(image, Features):
        return Seen(image)
    image = image.pinned()
    working = read_working(image, mask, detail)
    glimpse = glimpse_of_working(working.for_core(), working.full_size)
    return Seen(features_in(working, image.name), image.digest, working.stencil, glimpse)


def see_glimpse(image: Source, mask: Source | None, detail: str) -> Seen:
    image = image.pinned()
    glimpse = glimpse_of_source(image, mask, detail)
    return Seen(glimpse, image.digest, _stencil(mask, glimpse.full_size, detail), glimpse)


def working_pixels(
    cache: PixelCache, key: bytes, source: Source, stencil: bytes | None, detail: str
) -> Bytes:
    """As a picture has them, for the methods that make none."""

    def read() -> Bytes:
        allowed = from_stencil(stencil) if stencil else None
        return replace(read_working(source, None, detail), allowed=allowed).for_core()

    return cache.get(key, read)


def full_size_of(seen: Picture | Features | Glimpse) -> Size:
    return seen.size if isinstance(seen, Features) else seen.full_size


def _stencil(mask: Source | None, size: Size, detail: str) -> bytes | None:
    return stencil_of(mask, size, detail) if mask else None
