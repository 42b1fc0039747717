"""Timing whole processes and single calls, and printing Markdown tables."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

CVPATTERN = [sys.executable, "-m", "cvpattern"]
# A child's peak memory starts at its parent's, so a small process stands between.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_maxrss / 1024, used.ru_utime + used.ru_stime)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the peak
    cpu: float  # seconds

    def __str__(self) -> str:
        return f"{duration(self.seconds)}, {self.megabytes:,.0f} MB"


def duration(seconds: float) -> str:
    return f"{1000 * seconds:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def process(*command: object, repeats: int = 1, **environment: str) -> Cost:
    """The fastest of some runs of a command."""
    launch = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    runs = (subprocess.check_output(launch, env=os.environ | environment) for _ in range(repeats))
    return min(Cost(*map(float, output.split())) for output in runs)


def call(work: Callable[[], object], repeats: int = 1) -> float:
    """The seconds of the fastest of some calls."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def default_extraction(path: object) -> object:
    """Decoding and SIFT as the default method does them, which is quicker than `extract`."""
    from cvpattern._util.settings import library_settings
    from cvpattern.features.extraction import QUICK, sift
    from cvpattern.reading import source_for
    from cvpattern.reading.working import read_working

    with library_settings():
        return sift(read_working(source_for(str(path)), None, "default"), QUICK)


def header(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    print("|---" * len(columns) + "|")


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
