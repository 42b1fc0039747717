"""What a collection keeps of each distinct image: the features and the pixels of its pictures.

With the pixels stored exactly, no result depends on whether the file is still there.
"""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._util.arrays import Bytes
from ..corpus import OutdatedError
from ..features.pictures import Picture, PixelCache, picture_of_cuttings
from ..layout.cutting import cut_source
from ..layout.cuttings import Cutting, Placing, Role
from ..reading import Source
from ..reading.working import WorkingImage, read_working
from .database import Arrays, Database, pack

# Raise this when a release changes the features that an image gives, so that none are mixed.
EXTRACTION = "2"

_FEATURE_ARRAYS, _PIXEL_ARRAYS = 8, 3  # for each picture
_NONE = np.zeros(0, np.uint8)


class Content(NamedTuple):
    digest: bytes
    features: bytes
    pixels: bytes


def extract_content(source: Source, mask: Source | None, detail: str) -> Content:
    return content_of(cut_source(source, read_working(source, mask, detail), detail))


def content_of(cuttings: Sequence[Cutting]) -> Content:
    """The arrays of each picture in turn. Those of a photograph end before the empty ones."""
    image = picture_of_cuttings(cuttings, lambda *_: None)
    features: list[NDArray[Any]] = []
    pixels: list[NDArray[Any]] = []
    for picture, cutting in zip(image.with_parts, cuttings, strict=True):
        sizes, placing = np.array([picture.size, picture.full_size], np.int64), picture.placing
        features += [sizes, picture.keypoints, picture.descriptors, picture.isolation]
        allowed = cutting.working.allowed
        pixels += [sizes, cutting.working.pixels]
        if allowed is not None or image.parts:
            pixels.append(_NONE if allowed is None else np.packbits(allowed, axis=1))
        if placing.role is not Role.PHOTO:
            features += [
                np.frombuffer(picture.digest, np.uint8),
                np.array([placing.role, *(placing.part or ())], float),
                *(_NONE if each is None else each for each in (placing.marks, placing.hull)),
            ]
    return Content(image.digest, pack(features), pack(pixels))


def write_content(db: sqlite3.Connection, content: Content) -> None:
    db.execute("INSERT OR IGNORE INTO features VALUES (?, ?)", (content.digest, content.features))
    db.execute("INSERT OR IGNORE INTO pixels VALUES (?, ?)", (content.digest, content.pixels))


def read_picture(db: sqlite3.Connection, pixels: "StoredPixels") -> Picture:
    row = db.execute("SELECT arrays FROM features WHERE digest = ?", (pixels.digest,)).fetchone()
    if row is None:
        raise pixels.database.damaged("an image has no features")
    arrays = pixels.database.unpack(row[0])
    image, *parts = (
        _picture(arrays[start : start + _FEATURE_ARRAYS], replace(pixels, number=number))
        for number, start in enumerate(range(0, len(arrays), _FEATURE_ARRAYS))
    )
    return replace(image, parts=tuple(parts))


def _picture(arrays: Arrays, pixels: "StoredPixels") -> Picture:
    sizes, keypoints, descriptors, isolation, *layout = arrays
    size, full_size = map(tuple, sizes.tolist())
    features = _aligned(keypoints), _aligned(descriptors), _aligned(isolation)
    if not layout:
        return Picture(*features, size, full_size, pixels.digest, pixels)
    digest, place, *optional = layout
    role, *part = place.tolist()
    marks, hull = (each.copy() if each.size else None for each in optional)
    placing = Placing(Role(role), tuple(part) or None, marks, hull)
    return Picture(*features, size, full_size, digest.tobytes(), pixels, placing)


def _aligned(array: NDArray[Any]) -> NDArray[Any]:
    """A copy in which a descriptor takes two cache lines, not three."""
    room = np.empty(array.nbytes + 64, np.uint8)
    copy = np.ndarray(array.shape, array.dtype, room, -room.ctypes.data % 64)
    copy[...] = array
    return copy


@dataclass(frozen=True)
class StoredPixels:
    """A picture's pixels. Sent to a worker, it takes them along: workers never open the file."""

    database: Database
    cache: PixelCache
    digest: bytes  # of the image
    number: int = 0  # among its pictures

    def __call__(self) -> Bytes:
        return self.cache.get(
            self.digest + self.number.to_bytes(4), lambda: self.working().for_core()
        )

    def working(self) -> WorkingImage:
        with self.database.reading() as db:
            row = db.execute("SELECT arrays FROM pixels WHERE digest=?", (self.digest,)).fetchone()
        if row is None:
            raise OutdatedError(f"an image was removed from {self.database.name} meanwhile")
        start = _PIXEL_ARRAYS * self.number
        sizes, pixels, *mask = self.database.unpack(row[0])[start : start + _PIXEL_ARRAYS]
        masked = mask and mask[0].size
        allowed = np.unpackbits(mask[0], axis=1, count=pixels.shape[1]) if masked else None
        return WorkingImage(pixels, tuple(sizes[1].tolist()), allowed)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial, (np.asarray, self())
