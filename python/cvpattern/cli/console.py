"""What every command shows: errors with their exit status, warnings and progress."""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn

import typer
lazy from rich import progress
lazy from rich.console import Console

from .._util.text import printable
lazy from ..reading import SkippedImageWarning, UnreadableImageError

FAILED, WRONG_CALL, INTERRUPTED = 1, 2, 130

_WRONG_CALLS = (ValueError, TypeError, FileNotFoundError, NotADirectoryError)


def note(text: str) -> None:
    """Print to standard error."""
    print(text, file=sys.stderr, flush=True)


def fail(error: object, status: int) -> NoReturn:
    """End the command with a message."""
    if isinstance(error, OSError) and error.filename:
        error = f"{error.filename}: {error.strerror}"
    note("Error: " + "\n".join(map(printable, str(error).split("\n"))))
    raise typer.Exit(status)


@contextmanager
def checking() -> Iterator[None]:
    """For the checks before the work, where whatever is wrong is wrong with the call."""
    try:
        yield
    except (*_WRONG_CALLS, OSError) as error:
        fail(error, WRONG_CALL)


@contextmanager
def working(quiet: bool) -> Iterator[None]:
    """For the work: warnings become single lines, and errors messages with an exit status."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: note(printable(f"Warning: {message}"))
        warnings.simplefilter("always", SkippedImageWarning)
        if quiet:  # a lost file is named even then
            warnings.simplefilter("ignore", append=True)
        try:
            yield
        except UnreadableImageError as error:
            fail(error, FAILED)
        except _WRONG_CALLS as error:
            fail(error, WRONG_CALL)
        except BrokenPipeError:
            raise  # Typer ends quietly, as `| head` expects
        except (OSError, MemoryError, ImportError) as error:
            fail(error if error.args else "out of memory", FAILED)


@contextmanager
def progress_bar(quiet: bool) -> Iterator[Callable[[str, int, int], None] | None]:
    """A ``progress`` callback that draws on standard error, or None if that is no terminal."""
    if quiet or not sys.stderr.isatty():
        yield None
        return
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
    )
    console = Console(stderr=True, markup=False, emoji=False, highlight=False)
    tasks: dict[str, progress.TaskID] = {}
    with progress.Progress(*columns, console=console, transient=True) as bar:

        def show(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = bar.add_task(stage)
            bar.update(tasks[stage], completed=done, total=total)

        yield show
