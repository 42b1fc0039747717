"""What a collection keeps of each distinct image: the features and the pixels of its pictures.

With the pixels stored exactly, no result depends on whether the file is still there.
"""

import sqlite3
from collections.abc import Sequence
from io import BytesIO
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .._util.arrays import Bytes
from ..features.pictures import picture_of_cuttings
from ..layout.cutting import cut_source
from ..layout.cuttings import Cutting, Role
from ..reading import Source
from ..reading.working import WorkingImage, read_working
from ..relations.subjects import swatch_of
from .database import pack, unpack
from .summaries import packed_look, packed_summaries

# Raise this when a release changes the features that an image gives, so that none are mixed.
EXTRACTION = "2"

_PIXEL_ARRAYS = 3  # for each picture
_NONE = np.zeros(0, np.uint8)


class Content(NamedTuple):
    digest: bytes
    features: bytes
    pixels: bytes
    summaries: list[bytes]
    look: bytes
    swatch: bytes | None = None


def summarised(digest: bytes, features: bytes, pixels: bytes) -> Content:
    summaries = list(packed_summaries(digest, features))
    return Content(digest, features, pixels, summaries, packed_look(working_of(pixels, 0)))


def extract_content(source: Source, mask: Source | None, detail: str) -> Content:
    working = read_working(source, mask, detail)
    Image.fromarray(swatch_of(source, working.allowed)).save(file := BytesIO(), "JPEG", quality=90)
    swatch = pack([np.frombuffer(file.getvalue(), np.uint8)])
    return content_of(cut_source(source, working, detail))._replace(swatch=swatch)


def unpacked_swatch(packed: bytes) -> Bytes:
    """Raises ValueError if it is damaged."""
    return np.asarray(Image.open(BytesIO(unpack(packed)[0].tobytes()), formats=["JPEG"]))


def content_of(cuttings: Sequence[Cutting]) -> Content:
    """The arrays of each picture in turn. Those of a photograph end before the empty ones."""
    image = picture_of_cuttings(cuttings, lambda *_: None)
    features: list[NDArray[Any]] = []
    pixels: list[NDArray[Any]] = []
    for picture, cutting in zip(image.with_parts, cuttings, strict=True):
        sizes, placing = np.array([picture.size, picture.full_size], np.int64), picture.placing
        features += [sizes, *picture.described()]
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
    return summarised(image.digest, pack(features), pack(pixels))


def write_content(db: sqlite3.Connection, content: Content) -> None:
    db.execute("INSERT OR IGNORE INTO features VALUES (?, ?)", (content.digest, content.features))
    db.execute("INSERT OR IGNORE INTO pixels VALUES (?, ?)", (content.digest, content.pixels))
    if content.swatch:
        db.execute("INSERT OR IGNORE INTO swatches VALUES (?, ?)", (content.digest, content.swatch))
    write_summaries(db, content)


def write_summaries(db: sqlite3.Connection, content: Content) -> None:
    """Unless the features that are stored already have theirs."""
    rows = [(content.digest, *each) for each in enumerate(content.summaries)]
    db.executemany("INSERT OR IGNORE INTO pictures VALUES (?, ?, ?)", rows)
    db.execute("INSERT OR IGNORE INTO looks VALUES (?, ?)", (content.digest, content.look))


def working_of(packed: bytes, number: int) -> WorkingImage:
    """One picture of an image's packed pixels."""
    start = _PIXEL_ARRAYS * number
    sizes, pixels, *mask = unpack(packed)[start : start + _PIXEL_ARRAYS]
    masked = mask and mask[0].size
    allowed = np.unpackbits(mask[0], axis=1, count=pixels.shape[1]) if masked else None
    return WorkingImage(pixels, tuple(sizes[1].tolist()), allowed)
