"""The pictures in a TIFF file: every page and slice, but no smaller copy of one."""

import copy
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from tifffile import TiffFile, TiffFrame, TiffPage

from ..digests import Version, version_of
from ..errors import RefusedError
from ..raster import Size

# What slide scanners store beside the slide. In these formats the scanner names the series.
_SLIDES = {"avs", "bif", "ndpi", "philips", "qpi", "scn", "svs"}
_BESIDE_A_SLIDE = {"label", "macro", "map", "overview", "probability", "thumbnail"}
CHAINED_BYTES = 2**31  # beyond this, ScanImage's directories no longer lead to each other


@dataclass(frozen=True)
class Plane:
    page: TiffPage
    slice: int  # within the page's volume, or among the slices that follow it with no directory

    @property
    def size(self) -> Size:
        return self.page.imagewidth, self.page.imagelength


@dataclass(frozen=True)
class _Place:
    directory: int
    slice: int = 0
    wanted: bool = True


def pages(path: Path) -> list[int | None]:
    """The numbers of the pictures. Thumbnails and pyramid levels keep theirs, but are left out."""
    places = _places(version_of(path))
    numbers: list[int | None] = [n for n, place in enumerate(places, start=1) if place.wanted]
    return [None] if numbers in ([], [1]) else numbers


@contextmanager
def plane_of(path: Path, number: int | None) -> Iterator[Plane]:
    version = version_of(path)
    with _opened(version) as tiff:
        try:
            place = _places(version)[number - 1] if number else _Place(0)
            frame = tiff.pages[place.directory]
        except IndexError:
            raise RefusedError(
                "the file is damaged or truncated (a page's directory is missing)"
            ) from None
        page = frame.keyframe
        assert page is not None
        if page is not frame:  # of LSM or ScanImage, whose offsets tifffile has put right
            page = copy.copy(page)
            page.dataoffsets, page.databytecounts = frame.dataoffsets, frame.databytecounts
        yield Plane(page, place.slice)


def _open(path: Path) -> TiffFile:
    # Without the formats whose files name others: those are images in their own right.
    formats = {"is_ome": False, "is_mmstack": False, "is_ndtiff": False}
    if path.stat().st_size < CHAINED_BYTES:  # tifffile's own count of frames may miss the last
        formats["is_scanimage"] = False
    return TiffFile(path, **formats)  # type: ignore[arg-type]


class _LastFile(threading.local):
    version: Version | None = None
    tiff: TiffFile


_last = _LastFile()


@contextmanager
def _opened(version: Version) -> Iterator[TiffFile]:
    """Directories form a chain, so each thread keeps what it has learnt of its last file."""
    if _last.version != version:
        _last.tiff, _last.version = _open(version.path), version
    handle = _last.tiff.filehandle
    handle.open()
    try:
        yield _last.tiff
    finally:
        handle.close()


@lru_cache(maxsize=16)
def _places(version: Version) -> list[_Place]:
    with _open(version.path) as tiff:
        directories, whole = _directories(tiff)
        slices = [page.imagedepth for page in directories]
        unwanted = {n for n, page in enumerate(directories) if page.is_reduced or page.is_mask}
        if directories and whole:
            if directories[0].is_tiled and not directories[0].is_ome:  # whose levels are SubIFDs
                unwanted |= _smaller_copies(tiff)
            for directory, count in _packed_stacks(tiff).items():
                slices[directory] = count
    places = [
        _Place(directory, each, directory not in unwanted)
        for directory, count in enumerate(slices)
        for each in range(count)
    ]
    return places if whole else [*places, _Place(len(directories))]  # so that the loss is told


def _directories(tiff: TiffFile) -> tuple[list[TiffPage], bool]:
    """The chain of directories, and whether it ends as it should."""
    found: list[TiffPage] = []
    seen: set[int] = set()
    try:
        for page in tiff.pages:
            if page.offset and page.offset in seen:
                return found, True
            seen.add(page.offset)
            found.append(page.keyframe or page.aspage())
    except Exception:
        return found, False
    if not found or isinstance(page, TiffFrame):  # tifffile has worked those out, with no chain
        return found, bool(found)
    tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
    following = tiff.filehandle.read(tiff.tiff.offsetsize)
    offset = int.from_bytes(following, "little" if tiff.byteorder == "<" else "big")
    return found, offset == 0 or offset in seen


def _smaller_copies(tiff: TiffFile) -> set[int]:
    """The directories of a pyramid's lower levels, and of what accompanies a slide."""
    copies: set[int] = set()
    for series in tiff.series:
        beside = series.kind in _SLIDES and series.name.lower() in _BESIDE_A_SLIDE
        for level in series.levels[0 if beside else 1 :]:
            copies |= {page.index for page in level if page and not page.is_subifd}
    return copies


def _packed_stacks(tiff: TiffFile) -> dict[int, int]:
    """How many slices follow each directory that stands for several, as ImageJ's does over 4 GB."""
    first = tiff.pages.first
    if tiff.is_imagej and not tiff.pages.is_multipage and first.is_final:
        # Not from the series, which says nothing of the slices that a truncated file has lost.
        images = int((tiff.imagej_metadata or {}).get("images", 1)) // first.shaped[0]
        return {0: max(1, min(images, tiff.filehandle.size // first.nbytes + 1))}
    if not (tiff.is_stk or tiff.is_shaped):
        return {}
    return {
        series.keyframe.index: series.size // series.keyframe.size
        for series in tiff.series
        if series.is_truncated
    }
