"""Running tasks on threads. Stages know no more of a runner than this class shows."""

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from .._util.checks import check_integer
from .values import Held

Progress = Callable[[str, int, int], None]  # stage, tasks done, tasks in all

_CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def thread_count(threads: int | None) -> int:
    """``threads`` checked or, for None, the cores that affinity and the container allow."""
    if threads is not None:
        check_integer("threads", threads, 1, 4096)
        return int(threads)
    cores = os.process_cpu_count()
    quota, period = _CPU_QUOTA.read_text().split() if _CPU_QUOTA.exists() else ("max", "")
    return min(cores or 1, 4096 if quota == "max" else math.ceil(int(quota) / int(period)))


class Runner:
    """Runs tasks on threads of this process."""

    places = 1  # processes that share the work
    tasks_at_once = 1  # of those from `later` that it takes to keep them all busy

    def __init__(self, threads: int | None = None, progress: Progress | None = None) -> None:
        if progress and not callable(progress):
            raise TypeError(
                f"progress must be a function of (stage, done, total), not {progress!r}"
            )
        self.threads = thread_count(threads)
        self.threads_per_task = self.threads  # that one from `later` may use
        self.progress = progress or (lambda stage, done, total: None)

    def map[T, R](
        self,
        stage: str | None,
        function: Callable[[T], R],
        tasks: Iterable[T],
        total: int,
        *,
        keep: bool = False,
    ) -> Iterator[R]:
        """``function`` of each task, in order. Tasks are drawn only a little ahead of need.

        Without a stage, no progress is reported. With ``keep``, what is :class:`Bulky` in the
        answers stays where it was made, until it is called for.
        """
        if stage:
            self.progress(stage, 0, total)
        for done, answer in enumerate(self._run(function, tasks, keep), start=1):
            if stage:
                self.progress(stage, done, total)
            yield answer

    def batch(self, count: int, most: int) -> int:
        """How many of that many small jobs to make one task of: ``most``, if all stay busy."""
        return min(most, 1 + count // (8 * max(self.threads, self.tasks_at_once)))

    def later[R](
        self, function: Callable[..., R], *arguments: object, place: int | None = None
    ) -> Callable[[], R]:
        """Start a task, if possible in that place. Its answer stays there until it is called for.

        The tasks that are given it, in any of their arguments, fetch it from there.
        """
        return Held(function(*arguments))

    def each_later(
        self, count: int, function: Callable[..., list[Any]], *arguments: object
    ) -> list[Callable[[], Any]]:
        """As :meth:`later`, for ``count`` answers that go to different places."""
        answers = self.later(function, *arguments)
        return [self.later(_item, answers, index) for index in range(count)]

    @property
    def local(self) -> Runner:
        """For tasks that must run in this process."""
        return self

    def _run[T, R](self, function: Callable[[T], R], tasks: Iterable[T], keep: bool) -> Iterator[R]:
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


def _item[T](answers: Callable[[], list[T]], index: int) -> T:
    return answers()[index]
