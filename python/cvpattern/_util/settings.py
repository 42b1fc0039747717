"""Global settings of OpenCV and the decoders, held only while a call runs."""

import logging
import os
import threading
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import cv2
from PIL import Image, ImageFile, PngImagePlugin

_lock = threading.RLock()
_calls: Counter[int] = Counter()  # running calls, by thread
_undo = ExitStack()


@contextmanager
def library_settings() -> Iterator[None]:
    """Apply the settings that cvpattern needs until the last concurrent call has ended.

    OpenCV runs on one thread, as each core has an image of its own. Pillow refuses truncated files
    instead of filling them with grey, and leaves the limit on pixels to :mod:`cvpattern.reading`.
    """
    thread = threading.get_ident()
    try:
        with _lock:
            first = not _calls
            _calls[thread] += 1
            if first:
                _apply()
        yield
    finally:
        with _lock:
            _calls[thread] -= 1
            if _calls[thread] <= 0:
                del _calls[thread]
            if not _calls:
                _undo.close()


def _apply() -> None:
    _undo.callback(cv2.setNumThreads, cv2.getNumThreads())
    cv2.setNumThreads(1)
    # Blocks this large go back to the system when freed. Smaller ones would stay with each thread
    # that has ever decoded a huge scan.
    core = Image.core  # type: ignore[attr-defined]
    _undo.callback(core.set_block_size, core.get_block_size())
    core.set_block_size(64 << 20)
    for module, name, value in (
        (Image, "MAX_IMAGE_PIXELS", None),
        (ImageFile, "LOAD_TRUNCATED_IMAGES", False),
        (PngImagePlugin, "MAX_TEXT_CHUNK", 64 << 20),  # editors leave megabytes of metadata
        (logging.getLogger("tifffile"), "disabled", True),  # a damaged file is reported once, by us
        (logging.getLogger("imagecodecs"), "disabled", True),
    ):
        _undo.callback(setattr, module, name, getattr(module, name))
        setattr(module, name, value)
    # Pillow warns of odd metadata in files that it reads well; `-W error` would lose them.
    before = list(warnings.filters)
    warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")
    if warnings.filters[0] not in before:
        _undo.callback(_remove_filter, warnings.filters, warnings.filters[0])


def _remove_filter(filters: Any, entry: object) -> None:
    if entry in filters:
        filters.remove(entry)


def _after_fork() -> None:
    """Only the forking thread lives on in the child, so the calls of the others never end."""
    others = _calls.keys() - {threading.get_ident()}
    for thread in others:
        del _calls[thread]
    if others and not _calls:
        _undo.close()
    _lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_after_fork
    )
