"""Writing outputs safely: checked early, replaced in one step, never over an input."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

PathLike = str | os.PathLike[str]


def check_writable(path: PathLike, inputs: Iterable[PathLike | None] = ()) -> None:
    """Raise unless a file can be written at ``path``. Nothing is left on disk.

    Raises
    ------
    OSError
        If ``path`` is a folder, is read-only or lies in a folder that takes no new file.
    ValueError
        If ``path`` is one of ``inputs``, under any name.
    """
    target = Path(path)
    if target.is_dir():
        raise IsADirectoryError(f"cannot write {path}: it is a folder; give a file name")
    if target.exists():
        if any(name and os.path.exists(name) and target.samefile(name) for name in inputs):  # noqa: PTH110
            raise ValueError(f"cannot write {path}: it is one of the inputs")
        if not os.access(target, os.W_OK):
            raise PermissionError(f"cannot write {path}: it is read-only")
    if not is_stream(target):
        with _open_draft(path) as probe:
            pass
        Path(probe.name).unlink()


@contextmanager
def atomic_write(path: PathLike, inputs: Iterable[PathLike | None] = ()) -> Iterator[BinaryIO]:
    """A binary file that takes the place of ``path`` once the block has ended without error."""
    check_writable(path, inputs)
    if is_stream(Path(path)):
        with Path(path).open("wb") as stream:
            yield stream
        return
    target = Path(os.path.realpath(path))  # a link is written through, not replaced
    file = _open_draft(path)
    draft = Path(file.name)
    try:
        with file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def is_stream(path: Path) -> bool:
    """Whether ``path`` is a pipe or a device, which renaming over would destroy."""
    return path.exists() and not path.is_file()


def _open_draft(path: PathLike) -> BinaryIO:
    # Not tempfile's, whose files only their owner can read: outputs follow the umask.
    folder = Path(os.path.realpath(path)).parent
    try:
        return (folder / f".cvpattern-{os.urandom(8).hex()}.part").open("xb")
    except FileNotFoundError:
        raise FileNotFoundError(f"cannot write {path}: there is no folder {folder}") from None
    except OSError as error:
        raise type(error)(f"cannot write {path}: {error.strerror}") from None
