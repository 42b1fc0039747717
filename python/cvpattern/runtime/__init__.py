"""Where the work of a call runs: on threads, or on a Dask cluster."""

from typing import TYPE_CHECKING

from .threads import Progress, Runner, thread_count
from .values import Bulky, Held, OutOfReachError, Stored

if TYPE_CHECKING:
    from distributed import Client

__all__ = [
    "Bulky",
    "Held",
    "OutOfReachError",
    "Progress",
    "Runner",
    "Stored",
    "runner_for",
    "thread_count",
]


def runner_for(threads: int | None, progress: Progress | None, client: Client | None) -> Runner:
    if client is None:
        return Runner(threads, progress)
    from .cluster import ClusterRunner

    return ClusterRunner(client, threads, progress)
