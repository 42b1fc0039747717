"""The pages of a TIFF file, from its directories alone: Pillow cannot open every kind."""

from collections.abc import Iterator
from typing import BinaryIO

from PIL import ExifTags, TiffImagePlugin

Directory = TiffImagePlugin.ImageFileDirectory_v2
Tag = ExifTags.Base

_BIG_TIFF = 43
_FLOAT = 3  # a value of SampleFormat
_REDUCED_OR_MASK = 0b101  # bits of NewSubfileType
_WHITE_IS_ZERO, _RGB = 0, 2  # values of PhotometricInterpretation


def directories(file: BinaryIO) -> Iterator[Directory]:
    """The tags of each image in the file. Those of a truncated one are the last, and incomplete."""
    file.seek(0)
    header = file.read(16)
    header = header if header[2] == _BIG_TIFF else header[:8]
    offset, seen = Directory(header).next, {0}
    while offset not in seen:
        seen.add(offset)
        directory = Directory(header)
        file.seek(offset)
        directory.load(file)
        yield directory
        offset = directory.next


def pages(file: BinaryIO) -> list[int | None]:
    """The numbers of the pages, without thumbnails and pyramid levels, which would match them."""
    numbers: list[int | None] = [
        number
        for number, tags in enumerate(directories(file), start=1)
        if not tags.get(Tag.NewSubfileType, 0) & _REDUCED_OR_MASK
    ]
    return [None] if numbers in ([], [1]) else numbers


def depth(tags: Directory) -> int:
    return int(max(tags.get(Tag.BitsPerSample, (1,))))


def is_deep_colour(tags: Directory) -> bool:
    """Whether the page is of a kind that OpenCV reads in full and Pillow does not."""
    interleaved = tags.get(Tag.PlanarConfiguration, 1) == 1
    return tags.get(Tag.PhotometricInterpretation) == _RGB and depth(tags) > 8 and interleaved


def is_float(tags: Directory) -> bool:
    return _FLOAT in tags.get(Tag.SampleFormat, ())


def is_left_inverted(tags: Directory) -> bool:
    """Whether Pillow gives a negative: it honours "white is zero" only up to 8 bits."""
    return tags.get(Tag.PhotometricInterpretation) == _WHITE_IS_ZERO and depth(tags) > 8
