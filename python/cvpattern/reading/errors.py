"""How a lost image is reported."""

from collections.abc import Iterator
from contextlib import contextmanager

from .._util.text import printable


class UnreadableImageError(ValueError):
    """An image cannot be read.

    Attributes
    ----------
    path : str
        The image's name, as it was given.
    reason : str
        The cause.
    """

    def __init__(self, path: str, reason: str) -> None:
        super().__init__(path, reason)
        self.path, self.reason = path, reason

    def __str__(self) -> str:
        return printable(f"cannot read {self.path}: {self.reason}")


class SkippedImageWarning(UserWarning):
    """An image could not be read and was left out. ``Result.skipped`` lists them all."""


class RefusedError(Exception):
    """Reading stopped for the reason in the message."""


def missing_extra(kind: str, extra: str, package: str) -> RefusedError:
    return RefusedError(
        f"{kind} files need the {extra} extra: run `pip install {package}`, or "
        f'`pip install ".[{extra}]"` in the clone of cvpattern'
    )


def reason_for(error: Exception) -> str:
    """The cause of a failure to read, in a user's words."""
    if isinstance(error, RefusedError):
        return str(error)
    if isinstance(error, FileNotFoundError):
        return "the file no longer exists"
    if isinstance(error, MemoryError):
        return "there is not enough memory to decode it"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    return f"the file is damaged or truncated ({str(error).strip() or type(error).__name__})"


@contextmanager
def blaming(name: str, page: int | None = None) -> Iterator[None]:
    """Turn any failure into an UnreadableImageError: decoders raise errors of all types."""
    try:
        yield
    except Exception as error:
        where = f"page {page}: " if page else ""
        raise UnreadableImageError(name, where + reason_for(error)) from error
