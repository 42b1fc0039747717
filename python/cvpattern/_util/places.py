"""Finding a file again, after the result or the collection that names it may have moved."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath


def as_given(path: str | os.PathLike[str]) -> Path:
    """The absolute path, with its links left as they are: two ways to one file are two paths."""
    whole = (path if isinstance(path, Path) else Path(path)).absolute()
    if ".." not in whole.parts:
        return whole
    tidy = Path(os.path.normpath(whole))
    # After a link, ".." leads to the parent of its target.
    if os.path.realpath(tidy.parent) == (real := os.path.realpath(whole.parent)):
        return tidy
    return Path(os.path.normpath(Path(real, whole.name)))


def parsed(path: str) -> PurePath:
    """A stored path, by the rules of the system that wrote it."""
    windows = PureWindowsPath(path)
    posix = path.startswith("/") or not ("\\" in path or windows.is_absolute())
    return PurePosixPath(path) if posix else windows


def way_from(folder: Path, file: Path) -> str:
    """The path to store for ``file`` in a file that lies in ``folder``: relative, if it can be."""
    return Path(os.path.relpath(file, folder) if file.drive == folder.drive else file).as_posix()


def places_from(folder: Path, stored: Iterable[str | Path]) -> tuple[Path, ...]:
    """Where the stored paths lead from ``folder``, each place once."""
    # As text first, since a collection does this for every image.
    start = str(folder)
    tidy = dict.fromkeys(os.path.normpath(os.path.join(start, path)) for path in stored)  # noqa: PTH118
    places = tuple(map(Path, tidy))
    return tuple(dict.fromkeys(places)) if places[1:] else places


def locate(places: Sequence[Path], suits: Callable[[Path], bool]) -> Path | None:
    """The first place whose file ``suits`` or, failing that, the first that has a file at all."""
    found = list(filter(os.path.isfile, places))
    return next(filter(suits, found), found[0]) if len(found) > 1 else next(iter(found), None)


def follow_move(paths: Sequence[PurePath], folder: Path) -> dict[PurePath, Path]:
    """New places for absolute ``paths`` whose folder has moved along with a file in ``folder``."""
    if not paths or any(map(os.path.isfile, paths)):
        return {}
    for start in range(1, max(1, len(common_start([path.parent for path in paths]))) + 1):
        for new in (folder, folder.parent):  # the longest matching tail wins
            places = {path: new.joinpath(*path.parts[start:]) for path in paths}
            if any(map(os.path.isfile, places.values())):
                return places
    return {}


def common_start(paths: Sequence[PurePath]) -> tuple[str, ...]:
    """The leading parts that all the paths share."""
    first = paths[0].parts if paths else ()
    for path in paths:
        while path.parts[: len(first)] != first:
            first = first[:-1]
    return first
