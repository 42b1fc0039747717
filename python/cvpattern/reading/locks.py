"""A lock for module-level use."""

import os
import threading


class ForkSafeLock:
    """A re-entrant lock that is free in a forked child, where its holder may not exist."""

    def __init__(self) -> None:
        self._renew()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._renew)

    def _renew(self) -> None:
        self._lock = threading.RLock()

    def __call__(self) -> threading.RLock:
        return self._lock
