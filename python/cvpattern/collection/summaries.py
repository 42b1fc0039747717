"""What is known of a stored image without reading its features or its pixels."""

import struct
import zlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..layout.cuttings import Placing, Role
from ..reading import Size
from ..reading.working import WorkingImage
from ..relations.subjects import Glimpse, glimpse_of_working
from .database import Arrays, opened, pack, sealed, unpack

_FEATURE_ARRAYS = 8  # for each picture
_NUMBERS = struct.Struct("<32s8I")  # the fields of a summary before its placing
_PHOTO = Placing()


class Summary(NamedTuple):
    """Of a picture. Its keypoints, descriptors and isolation follow each other from ``start``."""

    digest: bytes
    size: Size
    full_size: Size
    features: int
    start: int  # in the image's row of the table ``features``
    keypoints_crc: int
    features_crc: int
    placing: Placing


class Look(NamedTuple):
    """Of an image."""

    glimpse: Glimpse
    stencil: bytes | None


def packed_summaries(digest: bytes, features: bytes) -> Iterator[bytes]:
    """One for each picture in an image's packed features."""
    arrays, origin = unpack(features), np.frombuffer(features, np.uint8).ctypes.data
    for first in range(0, len(arrays), _FEATURE_ARRAYS):
        sizes, keypoints, descriptors, isolation, *layout = arrays[first : first + _FEATURE_ARRAYS]
        start = sizes.ctypes.data + sizes.nbytes - origin
        body = memoryview(features)[start:][
            : keypoints.nbytes + descriptors.nbytes + isolation.nbytes
        ]
        checks = zlib.crc32(body[: keypoints.nbytes]), zlib.crc32(body)
        own = layout[0].tobytes() if layout else digest
        numbers = _NUMBERS.pack(own, *sizes.ravel().tolist(), len(keypoints), start, *checks)
        yield sealed(numbers + (pack(layout[1:]) if layout else b""))


def summary_of(packed: bytes) -> Summary:
    """Raises ValueError if it is damaged."""
    body = opened(packed)
    digest, width, height, full_width, full_height, *numbers = _NUMBERS.unpack_from(body)
    placing = (
        _placing(unpack(bytes(body[_NUMBERS.size :]))) if len(body) > _NUMBERS.size else _PHOTO
    )
    return Summary(digest, (width, height), (full_width, full_height), *numbers, placing)  # type: ignore[call-arg]


def _placing(arrays: Arrays) -> Placing:
    place, *optional = arrays
    role, *part = place.tolist()
    marks, hull = (each.copy() if each.size else None for each in optional)
    return Placing(Role(role), tuple(part) or None, marks, hull)


def packed_look(image: WorkingImage) -> bytes:
    _, extents, thumbnails = glimpse_of_working(image.for_core(), image.full_size)
    strings = (np.frombuffer(each, np.uint8) for each in (thumbnails, image.stencil or b""))
    return pack([np.array(extents, float), *strings])


def look_of(packed: bytes, full_size: Size) -> Look:
    """Raises ValueError if it is damaged."""
    extents, thumbnails, stencil = unpack(packed)
    glimpse = Glimpse(full_size, tuple(map(tuple, extents.tolist())), thumbnails.tobytes())
    return Look(glimpse, stencil.tobytes() or None)
