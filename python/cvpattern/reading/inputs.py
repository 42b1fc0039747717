"""From a user's inputs to a list of images."""

import errno
import io
import os
import stat
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .._util.places import as_given
from .._util.settings import library_settings
from . import kinds
from .errors import RefusedError, UnreadableImageError, blaming
from .files import pages_of
from .raster import check_size
from .source import Source, source_for
from .walking import walk


class Extracted(ABC):
    """An input that comes as features, and has no pixels to read."""

    @abstractmethod
    def _named(self, name: str) -> Self: ...


type ImageLike = str | os.PathLike[str] | NDArray[Any] | Image.Image | Source
type Inputs = ImageLike | Extracted | Iterable[Inputs] | Mapping[str, ImageLike | Extracted]
type Entry = Source | Extracted | UnreadableImageError


@dataclass(frozen=True)
class _File:
    """A file that may or may not hold images."""

    name: str
    path: Path
    named: bool  # by the user, not found in a folder
    depth: int | None = None  # as ImageInfo.depth


def gather(inputs: Inputs) -> list[Entry]:
    """The images that ``inputs`` names, in order; an error stands for each one that is lost.

    A file gives one source for each page, and counts once for each path that leads to it.

    Raises
    ------
    FileNotFoundError
        If a named path does not exist.
    TypeError, ValueError
        If an input is not an image, or an array has the wrong shape, dtype or values.
    """
    with library_settings():
        entries: list[Entry] = []
        for item in _without_repeats(list(_expand(inputs))):
            if isinstance(item, _File):
                entries += _sources_in(item)
            elif isinstance(item, Source) and item.path is None:
                entries.append(_checked(item, len(entries)))
            else:
                entries.append(item)
        return entries


def _expand(inputs: object, name: str | None = None) -> Iterator[Entry | _File]:
    if isinstance(inputs, str | os.PathLike):
        yield from _expand_path(os.fsdecode(inputs), name)
    elif isinstance(inputs, Extracted):
        yield inputs._named(name) if name else inputs
    elif isinstance(inputs, Source):
        yield replace(inputs, name=name or inputs.name)
    elif isinstance(inputs, Image.Image):
        yield Source(name or os.fsdecode(getattr(inputs, "filename", "")), inputs)
    elif isinstance(inputs, np.ndarray) and inputs.dtype.kind not in "UO":
        yield Source(name or "", np.asarray(inputs))
    elif name is not None:
        raise TypeError(f"{name!r} must name one image, not a {type(inputs).__name__}")
    elif isinstance(inputs, Mapping):
        for key, value in inputs.items():
            yield from _expand(value, str(key))
    elif isinstance(inputs, Iterable) and not isinstance(inputs, bytes | io.IOBase):
        for item in inputs:
            yield from (
                map(_copied, _expand(item)) if isinstance(inputs, Iterator) else _expand(item)
            )
    else:
        raise TypeError(
            "images must be paths, NumPy arrays, PIL images or Features, alone, in a list or in a "
            f"mapping from names, not {type(inputs).__name__}"
        )


def _copied(item: Entry | _File) -> Entry | _File:
    """An iterator may refill or close an image once it is asked for the next, as of a video."""
    if not isinstance(item, Source) or isinstance(item.content, Path):
        return item
    if isinstance(item.content, np.ndarray):
        # A view may lie in a file on disk that is larger than memory.
        mapped = isinstance(item.content.base, np.memmap)
        return item if mapped else replace(item, content=item.content.copy())
    error = _load(item.name or "an unnamed image", item.content)
    return error or replace(item, content=item.content.copy())


def _expand_path(given: str, name: str | None) -> Iterator[Entry | _File]:
    try:
        os.lstat(given)
    except FileNotFoundError, NotADirectoryError:
        raise FileNotFoundError(errno.ENOENT, "No such file or folder", given) from None
    except OSError:
        pass  # it may well exist: listed with the cause when it is opened
    path = Path(given)
    if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises without permission)
        if not kinds.is_system_name(path.name):
            yield _File(name or given, path, named=True, depth=None if name else 0)
    elif name is not None:
        raise ValueError(f"{name!r} must name one image, not the folder {given}")
    else:
        for found in walk(path):
            if isinstance(found, Path):
                yield _File(
                    str(found), found, named=False, depth=len(found.parts) - len(path.parts)
                )
            else:
                yield found


def _without_repeats(items: list[Entry | _File]) -> list[Entry | _File]:
    """Each path once. Links are not resolved: two paths to one file may be a data set's leak."""
    kept: dict[object, Entry | _File] = {}
    for position, item in enumerate(items):
        kept.setdefault(as_given(item.path) if isinstance(item, _File) else position, item)
    return list(kept.values())


def _sources_in(file: _File) -> list[Entry]:
    try:
        with blaming(file.name):
            pages = _pages(file)
    except UnreadableImageError as error:
        return [] if kinds.is_sidecar(file.path) else [error]
    return [source_for(file.path, page, name=file.name, depth=file.depth) for page in pages]


def _pages(file: _File) -> list[int | None]:
    """The pages of a file: none if it is neither a picture nor meant as one."""
    path = file.path
    meant = file.named or kinds.is_named_as_picture(path)
    if path.is_symlink() and not path.exists():
        if not meant and os.path.islink(os.path.realpath(path)):  # noqa: PTH114
            return []  # a loop of links has nothing behind it
        raise RefusedError("it is a link to a file or folder that does not exist")
    if not stat.S_ISREG(path.stat().st_mode):  # opening a pipe would block
        if meant:
            raise RefusedError("it is not a regular file")
        return []
    if path.suffix.lower() in (".thm", ".ovr"):  # small copies of the image next to them
        return []
    if path.suffix.lower() == ".cvp" and not meant:  # opening a collection could break its lock
        return []
    with path.open("rb") as stream:
        if not meant and kinds.kind_of(stream.read(kinds.HEADER_BYTES)) is None:
            return []
        return pages_of(stream, path)


def _checked(source: Source, position: int) -> Entry:
    """An image in memory, named after its position if it has no name."""
    content = source.content
    if isinstance(content, np.ndarray):
        source = replace(source, name=source.name or f"array {position}")
        _check_array(source.name, content)
    elif isinstance(content, Image.Image):
        source = replace(source, name=source.name or f"image {position}")
        return _load(source.name, content) or source  # here, as it is not safe from several threads
    return source


def _load(name: str, image: Image.Image) -> UnreadableImageError | None:
    try:
        with blaming(name):
            check_size(image.size)
            if getattr(image, "tile", None) and getattr(image, "fp", None) is None:
                raise RefusedError("the PIL image was closed before it was loaded; pass its path")
            image.load()
    except UnreadableImageError as error:
        return error
    return None


def _check_array(name: str, array: NDArray[Any]) -> None:
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name}: an image must hold real numbers, not dtype {array.dtype}")
    if array.size == 0 or not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] <= 4)):
        hint = ""
        if array.size and array.ndim >= 3:
            hint = "; pass a stack of images as list(array), and move channels to the last axis"
        raise ValueError(
            f"{name}: an image must have shape (height, width) or (height, width, 1 to 4 channels),"
            f" not {array.shape}{hint}"
        )
    if array.dtype.kind == "f" and not np.isfinite([array.min(), array.max()]).all():
        raise ValueError(f"{name}: the image holds NaN or infinity")
