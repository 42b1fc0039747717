"""The folder of a report: written so that it is always whole, and nobody's files are lost.

Every file carries a hash of its content: pictures and scripts in their names, the page in its last
line. So a new report's files never clash with an old one's, replacing the page switches from one
to the other in a single step, and a file is the report's to remove only if its hash is right.
"""

import hashlib
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path

from .._util.files import atomic_write

MARKER = ".cvpattern-report"
_PAGE = "index.html"
_ASSETS = "report-files"
_MARKER_TEXT = b"This folder holds a cvpattern report. It is not searched for images.\n"
_DIGITS = 16
# The marker hides a folder from image discovery, so only such files may be there before it.
_COMPANIONS = {".csv", ".graphml", ".json", ".log", ".md", ".txt"}


def check_target(directory: str | PathLike[str]) -> None:
    """Check that a report can be written in ``directory``, changing nothing.

    The folder may be new, hold an earlier report, or hold only results, exports and notes.

    Raises
    ------
    OSError
        If it is a file, cannot be written, or holds other things.
    """
    if not os.fspath(directory):
        raise FileNotFoundError("the report needs a folder, but its name is empty")
    root = Path(directory)
    problem = f"cannot write a report in {root}"
    nearest = next(path for path in (root, *root.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise NotADirectoryError(f"{problem}: {nearest} is not a folder")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise PermissionError(f"{problem}: {nearest} is not writable")
    if nearest != root:
        return
    advice = "choose a new or empty folder"
    if not (root / MARKER).is_file():
        for entry in sorted(root.iterdir()):
            if not entry.name.startswith(".") and entry.suffix.lower() not in _COMPANIONS:
                raise FileExistsError(f"{problem}: it already holds {entry.name}; {advice}")
    elif os.path.lexists(root / _PAGE) and not _is_our_page(root / _PAGE):
        raise FileExistsError(f"{problem}: its {_PAGE} is not as cvpattern wrote it; {advice}")


class Folder:
    """A report that is being written. :meth:`add` may be called from any thread."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._lock = threading.Lock()
        self._used: set[Path] = set()
        self._made: list[Path] = []  # what to remove if the report is abandoned, oldest first
        self._abandoned = False

    def prepare(self) -> None:
        assets = self._root / _ASSETS
        for path in (*reversed(assets.parents), assets):
            if not path.is_dir():
                path.mkdir()
                self._made.append(path)
        if not (self._root / MARKER).exists():
            self._create(self._root / MARKER, _MARKER_TEXT)

    def add(self, name: str, content: bytes) -> str:
        """Store ``content`` in a file named after ``name``. Returns its address from the page."""
        stem, suffix = name.split(".")
        digest = _digest(content)
        with self._lock:
            if self._abandoned:
                raise InterruptedError("the report was abandoned")
            # A longer name steps around a file that somebody has edited.
            for digits in range(_DIGITS, len(digest)):
                path = self._root / _ASSETS / f"{stem}-{digest[:digits]}.{suffix}"
                if not os.path.lexists(path):
                    self._create(path, content)
                    break
                if _is_our_asset(path):
                    break
            self._used.add(path)
        return f"{_ASSETS}/{path.name}"

    def publish(self, page: str) -> Path:
        """Switch to the new report, then remove what only an earlier one needed."""
        check_target(self._root)
        content = page.encode()
        with atomic_write(self._root / _PAGE, ()) as file:
            file.write(content + _seal(content))
        self._made.clear()
        for path in set((self._root / _ASSETS).iterdir()) - self._used:
            if _is_our_asset(path):
                path.unlink()
        return self._root / _PAGE

    def abandon(self) -> None:
        with self._lock:
            self._abandoned = True
            for path in reversed(self._made):
                with suppress(OSError):
                    path.rmdir() if path.is_dir() else path.unlink()

    def _create(self, path: Path, content: bytes) -> None:
        with path.open("xb") as file:
            self._made.append(path)
            file.write(content)


@contextmanager
def writing(directory: str | PathLike[str]) -> Iterator[Folder]:
    """The folder, ready for a report. After an error or Ctrl-C it is left as it was found."""
    check_target(directory)
    folder = Folder(Path(directory))
    try:
        folder.prepare()
        yield folder
    except BaseException:
        folder.abandon()
        raise


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _seal(content: bytes) -> bytes:
    return f"<!-- cvpattern {_digest(content)} -->\n".encode()


def _is_our_page(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    content = path.read_bytes()
    return content.endswith(_seal(content[: -len(_seal(b""))]))


def _is_our_asset(path: Path) -> bool:
    claimed = path.stem.rpartition("-")[2]
    if len(claimed) < _DIGITS or path.is_symlink() or not path.is_file():
        return False
    return _digest(path.read_bytes()).startswith(claimed)
