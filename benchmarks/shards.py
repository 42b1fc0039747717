"""What more shards add to the work: in one process, and on a local Dask cluster.

python benchmarks/shards.py FOLDER [--workers 1 8]

CPU time is that of all workers, the scheduler and the client together. The search runs from the
last image that is read to the last proposal. The traffic is the client's, in both directions.

Dask's own monitors are turned off. They take some 3% of a core in each process, busy or not, and
would swamp the work where eight workers share a few cores.
"""

import argparse
import pickle
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from pathlib import Path
from unittest.mock import patch

import dask.config
import numpy as np
from distributed import Client, LocalCluster

import cvpattern
from archive import images_in
from cvpattern.features.pictures import PixelCache, picture_of
from cvpattern.options.verified import VerifiedOptions
from cvpattern.reading import source_for
from cvpattern.results.saving import to_json
from cvpattern.runtime import Runner
from cvpattern.runtime.cluster import ClusterRunner
from cvpattern.verified.index import train_partition
from cvpattern.verified.postings import even_bounds
from cvpattern.verified.proposing import Search
from cvpattern.verified.routing import build_index
from cvpattern.verified.votes import propose
from timing import header, row

UNMONITORED = {
    "distributed.worker.profile.enabled": False,
    "distributed.worker.memory.monitor-interval": "1h",
    "distributed.admin.system-monitor.interval": "1h",
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.admin.tick.interval": "5s",
    "distributed.admin.tick.limit": "1h",
}


@contextmanager
def traffic() -> Iterator[Counter[str]]:
    """The bytes of the tasks that the client sends, and of the answers that it fetches."""
    moved: Counter[str] = Counter()
    submit, result = ClusterRunner._submit, ClusterRunner._result

    def sending(runner: ClusterRunner, *inputs: object, **options: object) -> object:
        moved["sent"] += sum(len(each) for each in inputs if isinstance(each, bytes))
        return submit(runner, *inputs, **options)

    def fetching(runner: ClusterRunner, future: object) -> object:
        moved["fetched"] += len(pickle.dumps(answer := result(runner, future)))
        return answer

    with patch.multiple(ClusterRunner, _submit=sending, _result=fetching):
        yield moved


class Sharded(Runner):
    """One thread, with an index in that many shards."""

    def __init__(self, shards: int) -> None:
        super().__init__(1)
        self.places = shards


def in_one_process(images: Path, counts: Sequence[int]) -> None:
    """The search alone, with nothing to send."""
    header("In one process", "Shards", "CPU ms an image: search", "Shards that a query visits")
    cache = PixelCache(0)
    read = partial(picture_of, mask=None, detail="default", cache=cache)
    sources = [source_for(str(path)) for path in images_in(images)]
    pictures = list(Runner().map(None, read, sources, len(sources)))
    numbers, partition = range(len(pictures)), train_partition(pictures, 1)
    probed = partition.probe(np.vstack([picture.descriptors for picture in pictures[::10]]))
    spent = []
    for runner in map(Sharded, counts):
        start = time.process_time()
        index = build_index(pictures, numbers, runner, partition)
        list(propose(pictures, numbers, index, Search.of(VerifiedOptions()), runner))
        spent.append(time.process_time() - start)
        cost = f"{1000 * spent[-1] / len(pictures):.1f} ({spent[-1] / spent[0]:.2f}×)"
        shards = pairwise(even_bounds(partition, runner.places))
        visits = sum(((low <= probed) & (probed < high)).any(axis=1).mean() for low, high in shards)
        row(runner.places, cost, f"{visits:.1f}")
    print(f"\n{sum(map(len, pictures)) / len(pictures):,.0f} features an image")


def measure(images: Path, workers: int) -> tuple[cvpattern.Result, list[float], int]:
    """The result; the CPU seconds of the search and of the whole call; and the client's bytes."""
    with (
        dask.config.set(UNMONITORED),
        tempfile.TemporaryDirectory() as scratch,
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            worker_dashboard_address=None,
            local_directory=scratch,
            memory_limit=None,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):

        def cpu() -> float:
            return time.process_time() + sum(client.run(time.process_time).values())

        def progress(stage: str, done: int, total: int) -> None:
            if stage in ("Reading", "Searching") and done == total and stage not in ends:
                ends[stage] = cpu()

        client.run(exec, "import cvpattern.discovery, cvpattern.runtime.cluster", {})
        ends: dict[str, float] = {}
        start = cpu()
        with traffic() as moved:
            result = cvpattern.discover(
                images, client=client, progress=progress, rebuild=images.is_file()
            )
        whole = cpu() - start
    return result, [ends["Searching"] - ends.get("Reading", start), whole], moved.total()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path, help="of images; or a collection")
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 8])
    args = parser.parse_args()
    if args.folder.is_dir():
        in_one_process(args.folder, args.workers)
    columns = (
        "CPU ms an image: search",
        "Whole call",
        "kB an image through the client",
        "Same result",
    )
    header(str(args.folder), "Workers", *columns)
    first = None
    for workers in args.workers:
        result, spent, moved = measure(args.folder, workers)
        first, count = first or (to_json(result), spent), len(result.images)
        cells = (
            f"{1000 * s / count:.1f} ({s / b:.2f}×)" for s, b in zip(spent, first[1], strict=True)
        )
        row(workers, *cells, f"{moved / count / 1000:.0f}", to_json(result) == first[0])


if __name__ == "__main__":
    main()
