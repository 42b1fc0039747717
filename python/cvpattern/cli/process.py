"""Settings of the whole process, which the command line may make and a library may not."""

import gc
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from .._util.memory import of_glibc
from .console import INTERRUPTED

_M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_THRESHOLD = -1, -2, -3  # from glibc's malloc.h


@contextmanager
def own_process() -> Iterator[None]:
    """Prepare the process for a command, and leave at once after Ctrl-C."""
    # NumPy and OpenCV each start a pool of BLAS threads that spin and that nothing here needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")  # a damaged file is reported once, by us
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    gc.set_threshold(100_000)  # imports and results make many objects, and next to no cycles
    try:
        yield
    except SystemExit as end:
        if end.code == INTERRUPTED:
            os._exit(INTERRUPTED)  # a normal exit would wait for the tasks in flight
        gc.freeze()  # spares the last collection
        raise


def keep_freed_memory() -> None:
    """Have glibc reuse large blocks: SIFT otherwise faults in a new pyramid for every image."""
    mallopt = of_glibc("mallopt")
    mallopt(_M_MMAP_THRESHOLD, 32 << 20)  # the most that glibc accepts
    mallopt(_M_TRIM_THRESHOLD, 512 << 20)
    mallopt(_M_TOP_PAD, 64 << 20)
