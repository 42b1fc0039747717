"""A static page that shows the evidence for a result."""

from pathlib import Path

from .folder import check_target, writing
lazy from ..results.model import Destination, Result
lazy from ..runtime import Progress, Runner
lazy from .page import render
lazy from .pictures import draw

__all__ = ["check_target", "write"]


def write(
    result: Result,
    directory: Destination,
    *,
    threads: int | None = None,
    progress: Progress | None = None,
    files_first: bool = False,
) -> Path:
    """Write the report of ``result``: a folder that opens from disk and can be moved or zipped.

    An earlier report in the folder is replaced, and stays whole until the new one is complete.
    No other file is changed. Images that can no longer be read are named on the page, and their
    outlines are drawn without them.

    Parameters
    ----------
    result : Result
    directory : path
        A new folder, or one that :func:`check_target` accepts.
    threads : int, optional
        By default, one for each core.
    progress : callable, optional
        Called with the stage, the tasks done and the tasks in all.
    files_first : bool
        Open on the duplicates or the leaks, as a result without patterns does.

    Returns
    -------
    Path
        Of ``index.html``.
    """
    runner = Runner(threads, progress)
    with writing(directory) as folder:
        return folder.publish(render(result, draw(result, folder, runner), folder, files_first))
