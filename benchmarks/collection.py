"""What a collection costs and saves, on a folder of images.

python benchmarks/collection.py FOLDER [--late 10] [--kills 20] [--keep DIR]

All but a few images are indexed and discovered; then the few are added. Each step is a whole
process, timed against a fresh `cvpattern discover FOLDER`. Then come searches in the open
collection and, with --kills, runs that are killed at random moments and resumed. If plant.py made
the folder, the results are scored too.
"""

import argparse
import json
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import starmap
from pathlib import Path

import cvpattern
from archive import f1_of, images_in
from score import Group, Region, match, region
from timing import CVPATTERN, default_extraction

BOXES = 40


def run(*arguments: object) -> None:
    subprocess.run([*CVPATTERN, *map(str, arguments), "--quiet"], check=True)


def timed(work: Callable[[], object]) -> tuple[float, float]:
    """Wall and CPU seconds, with those of child processes."""

    def cpu() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    wall, before = time.perf_counter(), cpu()
    work()
    return time.perf_counter() - wall, cpu() - before


def step(name: str, *arguments: object) -> tuple[float, float]:
    wall, cpu = timed(partial(run, *arguments))
    print(f"{name:<34}{wall:8.2f} s {cpu:8.2f} CPU s", flush=True)
    return wall, cpu


def growth(images: list[Path], late: int, scratch: Path) -> None:
    file = scratch / "growing.cvp"
    held_back = set(random.Random(0).sample(images, late))
    fresh = step("fresh discover", "discover", *images, "--json", scratch / "fresh.json")
    step(f"index {len(images) - late}", "index", file, *(i for i in images if i not in held_back))
    step("first discover", "discover", file)
    added = step(f"index {late} more", "index", file, *images)
    again = step("discover again", "discover", file, "--json", scratch / "grown.json")
    wall, cpu = ((a + b) / whole for a, b, whole in zip(added, again, fresh, strict=True))
    print(f"adding and discovering again: {wall:.1%} of a fresh run's time, {cpu:.1%} of its CPU")
    print(f"file: {file.stat().st_size / len(images) / 1000:.0f} kB an image")


def searches(images: list[Path], file: Path) -> None:
    queries = random.Random(1).sample(images, min(30, len(images)))
    with cvpattern.Collection(file, create=False) as collection:
        print(f"first search: {timed(partial(collection.search, queries[0]))[0]:.2f} s")
        times = [
            (timed(partial(default_extraction, query)), timed(partial(collection.search, query)))
            for query in queries
        ]
    for clock, name in enumerate(("time", "CPU")):
        extract, search = (statistics.median(t[i][clock] for t in times) for i in (0, 1))
        print(
            f"median {name}: search {1000 * search:.0f} ms, extraction {1000 * extract:.0f} ms, "
            f"{search / extract:.2f}×"
        )


def boxes(suite: Path, scratch: Path) -> None:
    """How many other instances a search finds from the box around a planted one."""
    things = json.loads((suite / "truth.json").read_text())["tasks"][0]["objects"].values()
    true = [[region(each["image"], each, {}) for each in thing] for thing in things]
    pairs = [(query, [x for x in thing if x is not query]) for thing in true for query in thing]
    pairs = random.Random(3).sample(pairs, min(BOXES, len(pairs)))

    def found(query: Region, others: Group) -> int:
        left, top, right, bottom = query.shape.bounds
        hits = collection.search(suite / query.image, box=(left, top, right - left, bottom - top))
        regions = [
            region(Path(hits.images[each.image].path).name, {"polygon": each.polygon}, {})
            for pattern in hits.patterns[:1]
            for each in pattern.instances[1:]
        ]
        return len(match(regions, others, 0.5))

    with cvpattern.Collection(scratch / "searched.cvp") as collection:
        collection.add(images_in(suite))
        before = sum(starmap(found, pairs))
        cvpattern.discover(collection)
        after = sum(starmap(found, pairs))
    total = sum(len(others) for _, others in pairs)
    print(f"{len(pairs)} boxes find {before} of {total} other instances; {after} after a discover")


def kills(images: list[Path], count: int, scratch: Path) -> None:
    """Half of the kills hit indexing, and half discovery."""
    chance, counts = random.Random(2), [0]
    start_up = timed(partial(subprocess.run, [sys.executable, "-c", "import cvpattern.discovery"]))
    whole, broken = scratch / "whole.cvp", scratch / "broken.cvp"
    cvpattern.Collection(broken).close()
    for command, rest in (("index", images), ("discover", [])):
        seconds, _ = timed(partial(run, command, whole, *rest))
        hits = 0
        for _ in range(count // 2):
            process = subprocess.Popen([*CVPATTERN, command, broken, *rest, "--quiet"])
            time.sleep(start_up[0] + chance.uniform(0, seconds / (7 if rest else 2)))
            process.kill()
            hits += process.wait() != 0
            counts.append(len(cvpattern.Collection(broken)))
        run(command, broken, *rest)
        print(f"{command}: killed {hits} times")
    results = [scratch / f"{file.stem}.json" for file in (whole, broken)]
    for file, result in zip((whole, broken), results, strict=True):
        run("discover", file, "--json", result)
    print("images after each kill:", *counts[1:])
    print("none lost:", counts == sorted(counts))
    print("equal to an unbroken run:", results[0].read_bytes() == results[1].read_bytes())


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--late", type=int, default=10, help="images to add afterwards; 0 skips")
    parser.add_argument("--kills", type=int, default=0)
    parser.add_argument(
        "--keep", type=Path, help="a new folder to leave fresh.json and grown.json in"
    )
    args = parser.parse_args()
    images = images_in(args.folder)
    with tempfile.TemporaryDirectory() as temporary:
        scratch = args.keep or Path(temporary)
        scratch.mkdir(exist_ok=not args.keep)
        if args.late:
            growth(images, args.late, scratch)
            searches(images, scratch / "growing.cvp")
        if args.late and (args.folder / "truth.json").exists():
            for name in ("fresh", "grown"):
                print(f"F1, {name}: {f1_of(scratch / f'{name}.json', args.folder):.3f}")
            boxes(args.folder, scratch)
        if args.kills:
            kills(images, args.kills, scratch)


if __name__ == "__main__":
    main()
