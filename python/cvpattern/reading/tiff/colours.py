"""What the samples of a TIFF file mean: from a plane to a picture of 8 bits."""

from collections.abc import Iterable
from contextlib import closing, suppress

import numpy as np
from PIL import Image, ImageChops
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TIFF, TiffPage

from .. import tones
from ..errors import RefusedError
from ..raster import Raster, valid_orientation
from ..tones import Array, Rows
from .planes import Plane
from .samples import rows_of

# Colour spaces whose samples have a fixed range, by Pillow's names.
_SPACES: dict[int, str] = {
    PHOTOMETRIC.SEPARATED: "CMYK",
    PHOTOMETRIC.YCBCR: "YCbCr",
    PHOTOMETRIC.CIELAB: "LAB",
    PHOTOMETRIC.ICCLAB: "LAB",
}
_JPEGS = {COMPRESSION.JPEG, COMPRESSION.ALT_JPEG, COMPRESSION.JPEG_LOSSY}  # they decode to RGB
_ALPHAS = {EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA}


def raster_of(plane: Plane) -> Raster:
    page = plane.page
    if _needs_libtiff(page):
        with closing(Image.open(page.parent.filehandle.path, formats=["TIFF"])) as image:
            image.seek(page.index)
            image.load()  # which turns it upright
            return Raster(tones.from_image(image).copy(), image.size)
    if page.dtype is None or page.dtype.kind == "c":
        raise RefusedError("its samples are not real numbers of a supported size")
    orientation = valid_orientation(page.tags.valueof("Orientation"))
    return Raster(_picture(plane, rows_of(plane)), plane.size, orientation)


def _needs_libtiff(page: TiffPage) -> bool:
    """Whether it has one of the obsolete encodings that tifffile leaves out, and Pillow has."""
    subsampled = page.photometric == PHOTOMETRIC.YCBCR and page.subsampling != (1, 1)
    if page.compression not in TIFF.DECOMPRESSORS or page.compression == COMPRESSION.OJPEG:
        return True
    return subsampled and page.compression not in TIFF.IMAGE_COMPRESSIONS


def _picture(plane: Plane, rows: Rows) -> Image.Image:
    page, alpha = plane.page, _alpha(plane.page)
    others = [sample for sample in range(page.samplesperpixel) if sample not in alpha]

    def picture(samples: list[int]) -> Image.Image:
        return tones.from_rows(
            lambda top, bottom: _levels(page, rows(top, bottom), samples),
            plane.size,
            _no_data(page),
        )

    space = _SPACES.get(page.photometric)
    if space == "YCbCr" and page.compression in _JPEGS and page.planarconfig == 1:
        space = None
    if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
        shift = 8 if page.colormap.max() > 255 else 0  # some writers store 8 bits
        palette = (page.colormap.T >> shift).astype(np.uint8)
        image = tones.joined(
            lambda top, bottom: Image.fromarray(palette.take(rows(top, bottom)[..., 0], axis=0)),
            plane.size,
        )
    elif space and len(others) >= Image.getmodebands(space):
        image = tones.joined(lambda *span: _as_rgb(page, rows(*span), space), plane.size)
    elif page.photometric in (PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR) and len(others) >= 3:
        image = picture(others[:3] + alpha)
        if len(others) == 3 or not _is_blank(image):
            return image
        image = _merged(picture([sample]) for sample in others)
    else:
        image = picture(others) if len(others) == 1 else _merged(picture([s]) for s in others)
        if page.photometric == PHOTOMETRIC.MINISWHITE:
            image = ImageChops.invert(image)
    if alpha:
        image.putalpha(picture(others[:1] + alpha).getchannel("A"))
    return image


def _alpha(page: TiffPage) -> list[int]:
    """The sample that is alpha, if any is. An extra one of unspecified meaning is not."""
    if not page.extrasamples:  # as OpenCV writes RGBA
        return [3] if page.photometric == PHOTOMETRIC.RGB and page.samplesperpixel == 4 else []
    first = page.samplesperpixel - len(page.extrasamples)
    return [n for n, kind in enumerate(page.extrasamples, first) if n > 0 and kind in _ALPHAS][:1]


def _no_data(page: TiffPage) -> float | None:
    """GDAL's value for a missing pixel. ``page.nodata`` is 0 for none, and for the usual float."""
    with suppress(ValueError):
        return float(str(page.tags.valueof("GDAL_NODATA")).replace(",", "."))
    return None


def _levels(page: TiffPage, values: Array, samples: list[int]) -> Array:
    """Those samples, with at least 8 bits, and not multiplied by alpha."""
    chosen = values if samples == list(range(values.shape[2])) else values[..., samples]
    if isinstance(page.bitspersample, int) and page.bitspersample < 8:
        steps = np.linspace(0, 255, 2**page.bitspersample).round().astype(np.uint8)
        chosen = steps.take(chosen)
    if EXTRASAMPLE.ASSOCALPHA in page.extrasamples and len(samples) in (2, 4):
        opaque = 1 if chosen.dtype.kind == "f" else np.iinfo(chosen.dtype).max
        share = chosen[..., -1:] / opaque
        colours = chosen[..., :-1] / np.where(share > 0, share, 1)
        if chosen.dtype.kind != "f":
            colours = np.minimum(colours.round(), opaque)
        chosen = np.dstack([colours.astype(chosen.dtype), chosen[..., -1]])
    return chosen


def _as_rgb(page: TiffPage, values: Array, space: str) -> Image.Image:
    values = values[..., : Image.getmodebands(space)]
    if values.dtype.kind == "f":
        if space == "LAB":
            values = values * (2.55, 1, 1)
        levels = values if space == "LAB" else values.clip(0, 1) * 255
        eight = np.nan_to_num(levels).round().astype(np.int16).astype(np.uint8)
    else:
        eight = (values >> max(page.bitspersample - 8, 0)).astype(np.uint8)
    if page.photometric == PHOTOMETRIC.ICCLAB:
        eight[..., 1:] ^= 0x80  # Pillow takes a and b with a sign
    return Image.frombytes(space, eight.shape[1::-1], eight.tobytes()).convert("RGB")


def _merged(channels: Iterable[Image.Image]) -> Image.Image:
    """The channels of a micrograph as one picture, each stretched over its own range.

    Empty ones are left out. Two are green and magenta, three are RGB, and more are averaged.
    """
    shown: list[Image.Image] = []
    total, count = None, 0
    for channel in channels:
        if not _is_blank(channel):
            shown.append(tones.stretch(channel))
            count += 1
        if count > 3:
            total = np.zeros(channel.size[::-1], np.float32) if total is None else total
            while shown:
                total += np.asarray(shown.pop())
    if total is not None:
        return tones.from_array(np.divide(total, count, out=total))
    if count < 2:
        return shown[0] if shown else channel
    return Image.merge("RGB", shown if count == 3 else [shown[1], shown[0], shown[1]])


def _is_blank(image: Image.Image) -> bool:
    return not np.ptp(np.reshape(image.getextrema(), (-1, 2)), axis=1).any()
