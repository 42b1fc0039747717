"""Running tasks on threads. ``map`` and ``keep`` are all that stages know of a runner."""

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import reduce
from pathlib import Path
from typing import Any, Generic, TypeVar

from .._util.checks import check_integer

T = TypeVar("T")
R = TypeVar("R")

Progress = Callable[[str, int, int], None]  # stage, tasks done, tasks in all

_CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def thread_count(threads: int | None) -> int:
    """``threads`` checked or, for None, the cores that affinity and the container allow."""
    if threads is not None:
        check_integer("threads", threads, 1, 4096)
        return int(threads)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quota, period = _CPU_QUOTA.read_text().split() if _CPU_QUOTA.exists() else ("max", "")
    return min(cores or 1, 4096 if quota == "max" else math.ceil(int(quota) / int(period)))


class Parts(Generic[T]):
    """Large objects that stay where they were made, and answer questions there."""

    def __init__(self, makers: Iterable[Callable[[], T]], each: Callable[..., Any] = map) -> None:
        self._parts, self._each = [make() for make in makers], each

    def ask(self, question: Callable[[T], R], merge: Callable[[R, R], R]) -> R:
        """The merged answers of all parts. Any number of threads may ask at once."""
        answers: Iterable[R] = self._each(question, self._parts)
        return reduce(merge, answers)


class Runner:
    """Runs tasks on threads of this process."""

    places = 1  # processes that share the work
    threads_per_part = 1  # for one question to a part, when each of our threads asks one

    def __init__(self, threads: int | None = None, progress: Progress | None = None) -> None:
        if progress and not callable(progress):
            raise TypeError(
                f"progress must be a function of (stage, done, total), not {progress!r}"
            )
        self.threads = thread_count(threads)
        self.progress = progress or (lambda stage, done, total: None)

    def map(
        self, stage: str, function: Callable[[T], R], tasks: Iterable[T], total: int
    ) -> Iterator[R]:
        """``function`` of each task, in order. Tasks are drawn only a little ahead of need."""
        self.progress(stage, 0, total)
        for done, answer in enumerate(self._run(function, tasks), start=1):
            self.progress(stage, done, total)
            yield answer

    def keep(self, makers: Sequence[Callable[[], T]]) -> Parts[T]:
        """What ``makers`` make, spread over the places."""
        return Parts(makers)

    @property
    def local(self) -> "Runner":
        """For tasks that must run in this process."""
        return self

    def _run(self, function: Callable[[T], R], tasks: Iterable[T]) -> Iterator[R]:
        pool = ThreadPoolExecutor(self.threads, thread_name_prefix="cvpattern")
        running: deque[Future[R]] = deque()
        finished = False
        try:
            for task in tasks:
                running.append(pool.submit(function, task))
                if len(running) > 4 * self.threads:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
            finished = True
        finally:
            # After Ctrl-C, tasks in flight finish on their own: the caller does not wait.
            pool.shutdown(wait=finished, cancel_futures=True)


class ShardingRunner(Runner):
    """Gives each thread a part, for when one question at a time must keep all threads busy."""

    def __init__(self, threads: int) -> None:
        super().__init__(threads)
        self.places = threads

    def keep(self, makers: Sequence[Callable[[], T]]) -> Parts[T]:
        return Parts(makers, self._run)
