"""One image, and its pixels on request."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .._util.arrays import Bytes, Flags
from .._util.settings import library_settings
from . import files, tones
from .errors import RefusedError, blaming
from .raster import Raster, Request, Size, orientation_of, turned


@dataclass(frozen=True)
class Bitmap:
    """The whole of an image, upright, at the size asked for.

    Its pixel (x, y) lies at ``(x + 0.5) * size[0] / w - 0.5`` of the full-size image, and y alike.
    """

    pixels: Bytes  # (h, w) grey or (h, w, 3) RGB
    size: Size  # of the full-size image as a viewer shows it
    # (h, w); False where the image is wholly transparent, and `pixels` holds a plain ground. That
    # includes the space between the strokes of a drawing. None if the image is opaque.
    visible: Flags | None = None


@dataclass(frozen=True, eq=False)
class Source:
    """One image that can be read, any number of times and from any thread. Picklable."""

    name: str
    content: Path | NDArray[Any] | Image.Image = field(repr=False)
    page: int | None = None  # counted from 1, in a file of several pages
    size: Size | None = None  # if known: a file of another size is no longer this image

    @property
    def path(self) -> Path | None:
        """The absolute path of the file, or None for an image in memory."""
        return self.content if isinstance(self.content, Path) else None

    def read(self, fit: Callable[[Size], Size]) -> Bitmap:
        """Grey pixels for matching, resized to ``fit(full size)``; stretched if dark or faded.

        Raises
        ------
        UnreadableImageError
            With the cause.
        """
        return self._read(fit, colour=False)

    def read_colour(self, fit: Callable[[Size], Size]) -> Bitmap:
        """As :meth:`read`, but (h, w, 3) RGB pixels as a viewer shows them."""
        return self._read(fit, colour=True)

    def _read(self, fit: Callable[[Size], Size], colour: bool) -> Bitmap:
        def wanted(size: Size) -> Size:
            width, height = fit(size)
            return max(1, int(width)), max(1, int(height))

        request = Request(wanted, colour)
        with library_settings(), blaming(self.name, self.page), self._decoded(request) as raster:
            size = turned(raster.size, raster.orientation)
            if self.size not in (None, size):
                raise RefusedError(f"the file has changed: it is now {size[0]} × {size[1]} pixels")
            flat, alpha = tones.flatten(raster.image, colour)
            pixels = np.array(raster.render(flat if colour else tones.stretch(flat), wanted(size)))
            visible = None if alpha is None else np.asarray(raster.render(alpha, wanted(size))) > 0
            return Bitmap(pixels, size, visible)

    def _decoded(self, request: Request) -> AbstractContextManager[Raster]:
        if isinstance(self.content, Path):
            return files.decoded(self.content, self.page, request)
        if isinstance(self.content, Image.Image):
            image, orientation = tones.from_image(self.content), orientation_of(self.content)
        else:
            image, orientation = tones.from_array(self.content), 1
        return nullcontext(Raster(image, image.size, orientation))


def source_for(
    path: str | os.PathLike[str],
    page: int | None = None,
    *,
    name: str | None = None,
    size: Size | None = None,
) -> Source:
    """The source of one image in a file, which is not opened until it is read."""
    return Source(name or os.fspath(path), Path(path).absolute(), page, size)
