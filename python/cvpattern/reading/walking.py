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

    Each folder is entered once. Linked folders come last, so that files keep their real names, and
    a link to a folder that holds the link is a loop and is not followed.
    """
    seen: set[str] = set()
    waiting = deque([root])
    while waiting:
        folder = waiting.popleft()
        real = os.path.realpath(folder)
        if real in seen:
            continue
        seen.add(real)
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            yield UnreadableImageError(str(folder), f"cannot list the folder: {reason_for(error)}")
            continue
        if any(entry.name == REPORT_MARKER for entry in entries):
            continue
        inner = []
        for entry in entries:
            if is_system_name(entry.name):
                continue
            path = folder / entry.name
            if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises without permission)
                yield path
            elif not entry.is_symlink():
                inner.append(path)
            elif not Path(real).is_relative_to(os.path.realpath(path)):
                waiting.append(path)
        waiting.extendleft(reversed(inner))
