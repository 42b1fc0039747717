"""What a collection keeps of each distinct picture: its features and its working image.

With the working image stored exactly, no result depends on whether the file is still there.
"""

import sqlite3
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._util.arrays import Bytes
from ..corpus import OutdatedError
from ..features.pictures import Picture, PixelCache, digest_of, picture_of_working
from ..reading import Source
from ..reading.working import WorkingImage, read_working
from .database import Database, pack

# Raise this when a release changes the features that an image gives, so that none are mixed.
EXTRACTION = "1"


class Content(NamedTuple):
    digest: bytes
    features: bytes
    pixels: bytes


def extract_content(source: Source, mask: Source | None, detail: str) -> Content:
    return content_of(read_working(source, mask, detail))


def content_of(working: WorkingImage) -> Content:
    picture = picture_of_working(working, digest_of(working.for_core(), working.full_size), None)
    sizes = np.array([picture.size, picture.full_size], np.int64)
    allowed = [] if working.allowed is None else [np.packbits(working.allowed, axis=1)]
    return Content(
        picture.digest,
        pack([sizes, picture.keypoints, picture.descriptors, picture.isolation]),
        pack([sizes, working.pixels, *allowed]),
    )


def write_content(db: sqlite3.Connection, content: Content) -> None:
    db.execute("INSERT OR IGNORE INTO features VALUES (?, ?)", (content.digest, content.features))
    db.execute("INSERT OR IGNORE INTO pixels VALUES (?, ?)", (content.digest, content.pixels))


def read_picture(db: sqlite3.Connection, pixels: "StoredPixels") -> Picture:
    row = db.execute("SELECT arrays FROM features WHERE digest = ?", (pixels.digest,)).fetchone()
    if row is None:
        raise pixels.database.damaged("an image has no features")
    sizes, keypoints, descriptors, isolation = pixels.database.unpack(row[0])
    size, full_size = map(tuple, sizes.tolist())
    arrays = _aligned(keypoints), _aligned(descriptors), _aligned(isolation)
    return Picture(*arrays, size, full_size, pixels.digest, pixels)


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
    digest: bytes

    def __call__(self) -> Bytes:
        return self.cache.get(self.digest, lambda: self.working().for_core())

    def working(self) -> WorkingImage:
        with self.database.reading() as db:
            row = db.execute("SELECT arrays FROM pixels WHERE digest=?", (self.digest,)).fetchone()
        if row is None:
            raise OutdatedError(f"an image was removed from {self.database.name} meanwhile")
        sizes, pixels, *mask = self.database.unpack(row[0])
        allowed = np.unpackbits(mask[0], axis=1, count=pixels.shape[1]) if mask else None
        return WorkingImage(pixels, tuple(sizes[1].tolist()), allowed)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial, (np.asarray, self())
