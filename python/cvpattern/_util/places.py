"""Finding a file again, after the result or the collection that names it may have moved."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path


def way_from(folder: Path, file: Path) -> str:
    """The path to store for ``file`` in a file that lies in ``folder``: relative, if it can be."""
    return Path(os.path.relpath(file, folder) if file.drive == folder.drive else file).as_posix()


def places_from(folder: Path, stored: Iterable[str | Path]) -> tuple[Path, ...]:
    """Where the stored paths lead from ``folder``, each place once."""
    return tuple(dict.fromkeys(Path(os.path.normpath(folder / path)) for path in stored))


def locate(places: Sequence[Path], suits: Callable[[Path], bool] = bool) -> Path | None:
    """The first place whose file ``suits`` or, failing that, the first that has a file at all."""
    found = list(filter(os.path.isfile, places))
    return next(filter(suits, found), found[0] if found else None)


def follow_move(paths: Sequence[Path], folder: Path) -> dict[Path, Path]:
    """New places for absolute ``paths`` whose folder has moved along with a file in ``folder``."""
    if not paths or any(map(os.path.isfile, paths)):
        return {}
    common = Path(os.path.commonpath([path.parent for path in paths]))
    for old in [*reversed(common.parents), common]:  # the longest matching tail wins
        for new in (folder, folder.parent):
            places = {path: new / path.relative_to(old) for path in paths}
            if any(map(os.path.isfile, places.values())):
                return places
    return {}
