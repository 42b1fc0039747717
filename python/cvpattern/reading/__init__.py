"""From what users pass in to pixels."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from .._arrays import Bytes, Flags
from ..features import Features

Size = tuple[int, int]  # width, height
ImageLike = Any
Inputs = Any


class UnreadableImageError(ValueError):
    """An image cannot be read."""

    def __init__(self, path: str, reason: str) -> None:
        super().__init__(path, reason)
        self.path, self.reason = path, reason


class SkippedImageWarning(UserWarning):
    """An image was left out."""


@dataclass(frozen=True)
class Picture:
    pixels: Bytes  # (h, w) grey at the size asked for, covering the whole image
    size: Size  # of the full-size image as a viewer shows it
    visible: Flags | None = None  # (h, w); False where the image is transparent


@dataclass(frozen=True, eq=False)
class Source:
    """One image that can be read, any number of times and from any thread. Picklable."""

    name: str
    content: Any
    page: int | None = None

    @property
    def path(self) -> Path | None:
        return self.content.absolute() if isinstance(self.content, Path) else None

    def read_colour(self, fit: Callable[[Size], Size]) -> Picture:
        """(h, w, 3) RGB pixels as a viewer shows them, resized to ``fit(full size)``."""
        image = Image.open(self.path) if self.path else Image.fromarray(self.content)
        with image:
            return Picture(np.asarray(image.convert("RGB").resize(fit(image.size))), image.size)

    def read(self, fit: Callable[[Size], Size]) -> Picture:
        """Grey pixels for matching, resized to ``fit(full size)``."""
        if isinstance(self.content, np.ndarray):
            image = Image.fromarray(self.content)
        else:
            image = Image.open(self.content)
        with image:
            size = image.size
            wanted = fit(size)
            image.draft("L", wanted)
            grey = np.asarray(image.convert("L"))
        method = cv2.INTER_AREA if wanted[0] < grey.shape[1] else cv2.INTER_CUBIC
        return Picture(cv2.resize(grey, wanted, interpolation=method), size)


def gather(inputs: Inputs) -> list[Source | Features | UnreadableImageError]:
    """The images that ``inputs`` names, in order; an error stands for each one that is lost."""
    if isinstance(inputs, Features):
        return [inputs]
    if isinstance(inputs, np.ndarray):
        return [Source("array", inputs)]
    if isinstance(inputs, str | Path):
        paths = sorted(Path(inputs).glob("*.jpg")) if Path(inputs).is_dir() else [Path(inputs)]
        return [Source(str(path), path) for path in paths]
    return [source for item in inputs for source in gather(item)]


def source_for(
    path: str | Path, page: int | None = None, *, name: str | None = None, size: Size | None = None
) -> Source:
    """The source of one image in a file, which is not opened until it is read."""
    return Source(name or str(path), Path(path).absolute(), page)
