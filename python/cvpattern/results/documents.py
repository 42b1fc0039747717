"""What result files and verdicts files share: JSON that names its format and version."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .._util.files import PathLike
from . import judgements

_HEAD = 1024  # bytes within which a file names its format


@contextmanager
def reading(
    path: PathLike,
    noun: str,
    expected: tuple[str, int],
    object_hook: Callable[[dict[str, Any]], object] | None = None,
) -> Iterator[dict[str, Any]]:
    """The document at ``path``, if it has the ``expected`` format and at most that version.

    A ValueError in the block is reported as damage to the file.
    """
    name, known = expected
    try:
        # Not msgspec's parser, which refuses byte-order marks, UTF-16 and names that are not UTF-8.
        document = json.loads(Path(path).read_bytes(), object_hook=object_hook)
    except (ValueError, RecursionError) as error:
        cause = "it is not UTF-8 text" if isinstance(error, UnicodeError) else "invalid JSON"
        raise ValueError(
            f"{path} is not a cvpattern {noun}, or is damaged: {cause} ({error})"
        ) from None
    if not isinstance(document, dict) or document.get("format") != name:
        raise ValueError(f'{path} is not a cvpattern {noun}: its "format" is not "{name}"')
    version = document.get("version")
    if isinstance(version, int | float) and version > known:
        raise ValueError(
            f"{path} was written by a newer cvpattern: it has format version {version} and this "
            f"one reads version {known}; upgrade cvpattern"
        )
    try:
        yield document
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{path} is damaged: {error}") from None


def spare_verdicts(path: PathLike) -> None:
    """Raise if ``path`` is a verdicts file. Unlike a result, it cannot be made again."""
    if Path(path).is_file():
        with Path(path).open("rb") as file:
            head = b"".join(file.read(_HEAD).replace(b"\0", b"").split())  # in UTF-16 too
        if f'"format":"{judgements.FORMAT}"'.encode() in head:
            raise ValueError(f"cannot write {path}: that would replace a verdicts file")
