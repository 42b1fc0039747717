"""How a collection's costs grow with its size, on generated images.

python benchmarks/plant.py small --synthetic --images 1020 --objects 200
python benchmarks/plant.py large --synthetic --images 10020 --objects 2000
python benchmarks/archive.py small large [--photos FOLDER] [--discover]

All but the last 20 images of FOLDER are indexed into FOLDER.cvp, which is kept for the next run.
Those 20, which share objects with it, are searched for and set against it; so are the first 20 of
--photos. Each step is a whole process, and the file is in the system's cache.
"""

import argparse
import json
import sqlite3
import statistics
import tempfile
from contextlib import closing
from pathlib import Path

from score import count_task
from timing import CVPATTERN, Cost, header, process, row

NEW = 20


def images_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.suffix in (".jpg", ".png"))


def run(*arguments: object, repeats: int = 1) -> Cost:
    return process(*CVPATTERN, *arguments, "--quiet", repeats=repeats)


def show(step: str, cost: Cost, note: str = "") -> None:
    row(step, f"{cost.seconds:.2f}", f"{cost.cpu:.2f}", f"{cost.megabytes:,.0f}", note)


def times(cost: Cost, base: Cost) -> str:
    return f"{cost.seconds / base.seconds:.2f}× the time, {cost.cpu / base.cpu:.2f}× the CPU time"


def against(name: str, images: list[Path], file: Path) -> None:
    alone = run("discover", *images, repeats=3)
    both = run("discover", *images, "--against", file, repeats=3)
    show(f"{len(images)} {name}, alone", alone)
    show("The same, against it", both, times(both, alone))


def search(queries: list[Path], file: Path) -> None:
    costs = [run("search", file, query) for query in queries]
    median = Cost(*map(statistics.median, zip(*costs, strict=True)))
    show(f"search, median of {len(costs)}", median, f"The slowest: {max(costs).seconds:.2f} s")


def discover(folder: Path, file: Path) -> tuple[Cost, float]:
    """A first discovery, and its F1."""
    with closing(sqlite3.connect(file)) as db, db:
        db.execute("DELETE FROM work")
    with tempfile.TemporaryDirectory() as scratch:
        cost = run("discover", file, "--json", out := Path(scratch) / "result.json")
        return cost, f1_of(out, folder)


def f1_of(saved: Path, folder: Path) -> float:
    """Of a result on some or all of a suite's images."""
    result = json.loads(saved.read_text())
    suite = json.loads((folder / "truth.json").read_text())
    stored = {Path(image["path"]).name for image in result["images"]}
    objects = {
        name: own
        for name, every in suite["tasks"][0]["objects"].items()
        if len(own := [each for each in every if each["image"] in stored]) > 1
    }
    counts = count_task(result, {"objects": objects}, suite)
    return 2 * counts["right"] / (counts["found"] + counts["true"])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--photos", type=Path, help="a folder of unrelated photographs")
    parser.add_argument("--discover", action="store_true", help="also discover in each collection")
    args = parser.parse_args()
    first: Cost | None = None
    for folder in args.folders:
        images, file = images_in(folder), folder.with_name(f"{folder.name}.cvp")
        stored, new = images[:-NEW], images[-NEW:]
        header(f"{len(stored):,} images", "Step", "Seconds", "CPU seconds", "Peak MB", "")
        step = "index, again" if file.exists() else "index"
        cost = run("index", file, *stored)
        show(step, cost, f"{file.stat().st_size / len(stored) / 1e6:.2f} MB an image")
        against("new images", new, file)
        if args.photos:
            against("photos", images_in(args.photos)[:NEW], file)
        search(new[:9], file)
        if args.discover:
            cost, f1 = discover(folder, file)
            show("discover", cost, f"F1 {f1:.3f}" + (f"; {times(cost, first)}" if first else ""))
            first = first or cost


if __name__ == "__main__":
    main()
