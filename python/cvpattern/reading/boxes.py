"""Two facts in the boxes of AVIF and JPEG 2000 files that their decoders do not pass on."""

import math
import os
import struct
from collections.abc import Iterator
from typing import BinaryIO

from .raster import Size

Span = tuple[int, int]  # of a box's content in the file

_CODESTREAM = b"\xff\x4f\xff\x51"


def jpeg2000_depth(file: BinaryIO) -> int:
    """The most bits of any component, from the SIZ segment (ISO/IEC 15444-1, A.5.1)."""
    start = 0 if _read(file, (0, 4)) == _CODESTREAM else _find(file, b"jp2c", _whole(file))[0]
    count = int.from_bytes(_read(file, (start + 40, start + 42)))
    sizes = _read(file, (start + 42, start + 42 + 3 * count))[::3]
    return max(((size & 0x7F) + 1 for size in sizes), default=0)


def avif_crop(file: BinaryIO, size: Size) -> tuple[int, int, int, int] | None:
    """Left, top, right and bottom of the clean aperture (ISO/IEC 14496-12, 12.1.4).

    As in a viewer, one that is invalid counts for nothing.
    """
    aperture = _primary_properties(file).get(b"clap")
    if aperture is None:
        return None
    numbers = struct.unpack(">IIIIiIiI", _read(file, aperture))
    if 0 in numbers[1::2]:
        return None
    width, height, x, y = (numbers[at] / numbers[at + 1] for at in range(0, 8, 2))
    left, top = math.floor(x + (size[0] - width) / 2), math.floor(y + (size[1] - height) / 2)
    right, bottom = left + round(width), top + round(height)
    valid = 0 <= left < right <= size[0] and 0 <= top < bottom <= size[1]
    return (left, top, right, bottom) if valid else None


def _primary_properties(file: BinaryIO) -> dict[bytes, Span]:
    """Those of the main picture, and not of its thumbnail or alpha (ISO/IEC 23008-12, 9.3)."""
    start, end = _find(file, b"meta", _whole(file))
    meta = start + 4, end  # after its version and flags
    primary = int.from_bytes(_read(file, _find(file, b"pitm", meta))[4:])
    group = _find(file, b"iprp", meta)
    properties = list(_boxes(file, _find(file, b"ipco", group)))
    table = _read(file, _find(file, b"ipma", group))
    at = 8
    while at < len(table):
        item_bytes, index_bytes = 4 if table[0] else 2, 2 if table[3] & 1 else 1
        item, first = int.from_bytes(table[at : at + item_bytes]), at + item_bytes + 1
        at = first + table[first - 1] * index_bytes
        if item == primary:
            indices = (  # their top bit marks an essential property
                int.from_bytes(table[each : each + index_bytes]) % (1 << 8 * index_bytes - 1)
                for each in range(first, at, index_bytes)
            )
            return dict(properties[index - 1] for index in indices if index)
    return {}


def _boxes(file: BinaryIO, within: Span) -> Iterator[tuple[bytes, Span]]:
    at, end = within
    while at + 8 <= end:
        header = _read(file, (at, at + 16))
        length, start = int.from_bytes(header[:4]) or end - at, at + 8
        if length == 1:
            length, start = int.from_bytes(header[8:]), at + 16
        at = max(at + length, start)
        yield header[4:8], (start, min(at, end))


def _find(file: BinaryIO, name: bytes, within: Span) -> Span:
    """The first box of that name; an empty span if there is none."""
    found = (span for each, span in _boxes(file, within) if each == name)
    return next(found, (within[1], within[1]))


def _whole(file: BinaryIO) -> Span:
    return 0, file.seek(0, os.SEEK_END)


def _read(file: BinaryIO, span: Span) -> bytes:
    file.seek(span[0])
    return file.read(span[1] - span[0])
