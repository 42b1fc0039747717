"""The files in a tree of folders."""

import os
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from .errors import UnreadableImageError, reason_for
from .kinds import is_system_name

REPORT_MARKER = ".cvpattern-report"


def walk(root: Path) -> Iterator[Path | UnreadableImageError]:
    """Everything below ``root`` that is not a folder: a folder's own files first, by name.

    Linked folders come last. A link that leads back to a folder on the way to it, or above one, is
    a loop and is not followed.
    """
    waiting = deque([(root, [Path(os.path.realpath(root))])])  # with the real folders on the way
    while waiting:
        folder, way = waiting.popleft()
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            yield UnreadableImageError(str(folder), f"cannot list the folder: {reason_for(error)}")
            continue
        if any(entry.name == REPORT_MARKER for entry in entries):
            continue
        inner: list[tuple[Path, list[Path]]] = []
        for entry in entries:
            if is_system_name(entry.name):
                continue
            path = folder / entry.name
            if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises without permission)
                yield path
                continue
            real = Path(os.path.realpath(path))
            if not any(passed.is_relative_to(real) for passed in way):
                (waiting if entry.is_symlink() else inner).append((path, [*way, real]))
        waiting.extendleft(reversed(inner))
