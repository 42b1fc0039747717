"""One image, and its pixels on request."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .._util.arrays import Bytes, Flags
from .._util.settings import library_settings
from . import files, tones
from .digests import array_digest, file_digest
from .errors import RefusedError, UnreadableImageError, blaming
from .raster import Embedded, Raster, Request, Size, orientation_of, turned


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
    digest: str | None = None  # if known: nor is a file or an array of other content
    depth: int | None = None  # as ImageInfo.depth

    @property
    def path(self) -> Path | None:
        """The absolute path of the file, or None for an image in memory."""
        return self.content if isinstance(self.content, Path) else None

    def content_digest(self) -> bytes:
        """The SHA-256 of the file, or of the pixels in memory, as they are now."""
        if isinstance(self.content, Path):
            with blaming(self.name):
                return file_digest(self.content)
        if isinstance(self.content, np.ndarray):
            return array_digest(self.content)
        return array_digest(replace(self, digest=None).read_colour(lambda size: size).pixels)

    def pinned(self) -> Source:
        """The image as it is now: it will refuse to be read once its content is another."""
        return self if self.digest else replace(self, digest=self.content_digest().hex())

    def check(self) -> None:
        """Raise UnreadableImageError if it is pinned, and has gone or changed."""
        if self.digest and self.content_digest().hex() != self.digest:
            what = "file" if self.path else "image in memory"
            raise UnreadableImageError(self.name, f"the {what} has changed since it was searched")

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

    def embedded(self, fit: Callable[[Size], Size]) -> list[Embedded]:
        """The images on a page of a PDF, each resized to ``fit(its size)``."""
        if self.path is None:
            return []
        try:
            with library_settings(), blaming(self.name, self.page):
                return files.embedded(self.path, self.page, fit)
        finally:
            self.check()

    def fineness(self) -> float:
        """The enlargement that still shows more: over 1 for a PDF page with fine figures."""
        with blaming(self.name, self.page):
            return files.fineness(self.path, self.page) if self.path else 1

    def _read(self, fit: Callable[[Size], Size], colour: bool) -> Bitmap:
        try:
            return self._bitmap(fit, colour)
        finally:
            self.check()  # afterwards, so that a change while it is decoded shows too

    def _bitmap(self, fit: Callable[[Size], Size], colour: bool) -> Bitmap:
        def wanted(size: Size) -> Size:
            width, height = fit(size)
            return max(1, int(width)), max(1, int(height))

        request = Request(wanted, colour, self.size)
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
    digest: str | None = None,
    depth: int | None = None,
) -> Source:
    """The source of one image in a file, which is not opened until it is read."""
    file = path if isinstance(path, Path) else Path(path)
    return Source(name or os.fspath(path), file.absolute(), page, size, digest, depth)
