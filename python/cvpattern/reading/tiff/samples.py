"""The numbers in one plane of a TIFF file. A large one is never in memory as a whole."""

import math
from functools import lru_cache, partial

import numpy as np
from tifffile import COMPRESSION

from ..errors import RefusedError
from ..tones import Array, Rows
from .planes import Plane

WHOLE_BYTES = 128 << 20  # a page of up to this many is decoded in one piece


def rows_of(plane: Plane) -> Rows:
    """Gives (rows, width, samples) arrays."""
    page = plane.page
    _check_complete(plane)
    if page.nbytes <= WHOLE_BYTES and page.imagedepth == 1 and not plane.slice:
        whole = _interleaved(page.asarray(squeeze=False, maxworkers=1)[:, 0])
        return lambda top, bottom: whole[top:bottom]
    if page.is_final:
        return partial(_stored_rows, plane)
    step = page.tilelength if page.is_tiled else page.rowsperstrip
    band = lru_cache(maxsize=1)(partial(_decoded_band, plane, step))

    def rows(top: int, bottom: int) -> Array:
        starts = range(top - top % step, min(bottom, page.imagelength), step)
        return np.concatenate([band(at)[max(top - at, 0) : bottom - at] for at in starts])

    return rows


def _check_complete(plane: Plane) -> None:
    """tifffile would leave black what the file lacks, and a JPEG decoder grey."""
    page = plane.page
    end = max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=False)), default=0)
    cut = page.compression != COMPRESSION.NONE and end > page.parent.filehandle.size
    listed = min(len(page.dataoffsets), len(page.databytecounts))
    if cut or not end or (not page.is_contiguous and listed < math.prod(page.chunked)):
        raise RefusedError("the file is damaged or truncated (some of its pixels are missing)")


def _interleaved(planes: Array) -> Array:
    """From (planes, rows, width, samples), of which the first or the last is 1."""
    return planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, -1)


def _stored_rows(plane: Plane, top: int, bottom: int) -> Array:
    page, file = plane.page, plane.page.parent.filehandle
    planes, depth, height, width, samples = page.shaped
    assert page.dtype
    dtype, count = page.dtype.newbyteorder(page.parent.byteorder), min(bottom, height) - top
    volume, level = divmod(plane.slice, depth)
    parts = []
    for part in range(planes):
        row = ((volume * planes + part) * depth + level) * height + top
        file.seek(page.dataoffsets[0] + row * width * samples * dtype.itemsize)
        parts.append(file.read_array(dtype, count * width * samples))
    return _interleaved(np.stack(parts).reshape(planes, count, width, samples))


def _decoded_band(plane: Plane, step: int, top: int) -> Array:
    """One strip, or one row of tiles."""
    page, file = plane.page, plane.page.parent.filehandle
    planes, depth, height, width, samples = page.shaped
    across = page.tilewidth if page.is_tiled else width
    layer, level = divmod(plane.slice, page.tiledepth)
    grid = planes, -(-depth // page.tiledepth), -(-height // step), -(-width // across)
    band = np.zeros((planes, min(step, height - top), width, samples), page.dtype)
    for part, column in np.ndindex(planes, grid[3]):
        index = int(np.ravel_multi_index((part, layer, top // step, column), grid))
        target = band[part, :, column * across : (column + 1) * across]
        if not page.databytecounts[index]:  # a sparse file leaves out what is empty
            target[...] = page.nodata
            continue
        file.seek(page.dataoffsets[index])
        segment, *_ = page.decode(
            file.read(page.databytecounts[index]),
            index,
            jpegtables=page.jpegtables,
            jpegheader=page.jpegheader,
        )
        assert segment is not None
        if grid[0] == grid[3] == 1:  # it may be the whole image, so no copy is made
            return segment[level, : len(target), :width]
        target[...] = segment[level, : target.shape[0], : target.shape[1]]
    return _interleaved(band)
