"""The allocator of glibc, which keeps what each thread frees for that thread."""

import sys
from collections.abc import Callable


def of_glibc(name: str) -> Callable[..., object]:
    """That function or, where there is none, one that does nothing."""
    import ctypes

    found = getattr(ctypes.CDLL(None), name, None) if sys.platform == "linux" else None
    return found or (lambda *_: None)


def return_freed_memory() -> None:
    """After a stage that ran on many threads, so that its peak does not add to that of the next."""
    of_glibc("malloc_trim")(0)
