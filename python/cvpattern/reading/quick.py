"""A short way through ordinary small JPEGs, which take longer to open than to decode."""

import hashlib
import struct
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from .._util.arrays import Bytes
from .raster import Size, is_large

_MOST_BYTES = 1 << 20  # beyond this, decoding outweighs the rest
_FRAMES = 0xC0, 0xC1, 0xC2  # markers: baseline, extended and progressive
_PASSED = 0xC4, 0xDB, 0xDD, 0xFE, *range(0xE0, 0xF0)  # tables, comments and metadata
_EXIF, _ORIENTATIONS = 0xE1, (b"\x01\x12\x00\x03", b"\x12\x01\x03\x00")  # in either byte order
_UPRIGHT = b"\x01\x12\x00\x03\x00\x00\x00\x01\x00\x01", b"\x12\x01\x03\x00\x01\x00\x00\x00\x01\x00"


class Reduced(NamedTuple):
    pixels: Bytes  # grey, and not stretched. The last row and column may overhang the frame
    size: Size  # full size
    digest: str


def reduced_jpeg(path: Path, area: float) -> Reduced | None:
    """At the least scale that leaves that area. None for all else, and for any trouble."""
    try:
        with path.open("rb", buffering=0) as file:
            content = file.read(_MOST_BYTES)
        if len(content) == _MOST_BYTES or not (size := _upright_size(content)) or is_large(size):
            return None
        scale = next((each for each in (8, 4, 2) if size[0] * size[1] >= area * each**2), 1)
        width, height = -(-size[0] // scale), -(-size[1] // scale)
        image = Image.frombytes("L", (width, height), content, "jpeg", "L", "", scale, 0)
    except (OSError, ValueError, struct.error):
        return None
    return Reduced(np.asarray(image), size, hashlib.sha256(content).hexdigest())


def _upright_size(content: bytes) -> Size | None:
    """From the segments before the first scan, if they are those of an upright grey or RGB JPEG."""
    at, size = 2, None
    while content.startswith(b"\xff\xd8"):
        lead, marker, length = struct.unpack_from(">BBH", content, at)
        if lead != 0xFF or marker not in (*_FRAMES, *_PASSED):
            return size if (lead, marker) == (0xFF, 0xDA) else None
        if marker in _FRAMES:
            depth, height, width, channels = struct.unpack_from(">BHHB", content, at + 4)
            size = (width, height) if depth == 8 and channels in (1, 3) and width * height else None
        elif marker == _EXIF:
            segment = content[at : at + 2 + length]
            turned = sum(map(segment.count, _ORIENTATIONS)) > sum(map(segment.count, _UPRIGHT))
            if turned or b"tiff:Orientation" in segment:
                return None
        at += 2 + length
    return None
