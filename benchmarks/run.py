"""Time every method and stage, beside the peers, and print Markdown tables.

    python benchmarks/run.py [SUITE...] [--peers faiss opencv colmap] [--only SECTION...]

A suite is a folder of images with a truth.json, as plant.py makes. Without any, two are drawn, of
100 and 1,000 images. The first suite also serves the sections that need just one.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np

import cvpattern
import plant
import score
from timing import CVPATTERN, Cost, call, duration, header, process, row

HERE = Path(__file__).parent
PATH = os.pathsep.join(map(str, sys.path))  # for a child that imports from here
DISCOVER = [*CVPATTERN, "discover"]
PYTHON = "import sys, cvpattern; cvpattern.discover(sys.argv[1:-2]).save(sys.argv[-1])"
# Decoding and SIFT alone, in a process set up as the command line's is.
EXTRACTION = """
import sys
from concurrent.futures import ThreadPoolExecutor
from cvpattern.cli.process import keep_freed_memory, own_process
with own_process():
    from timing import default_extraction
    from cvpattern.runtime import thread_count
    keep_freed_memory()
    list(ThreadPoolExecutor(thread_count(None)).map(default_extraction, sys.argv[1:]))
"""


def truth(suite: Path) -> dict:
    return json.loads((suite / "truth.json").read_text())


def images_of(suite: Path) -> list[list[Path]]:
    """For each of the suite's tasks."""
    return [[suite / name for name in task["images"]] for task in truth(suite)["tasks"]]


def scored(
    suite: Path, command: Sequence[object], scratch: Path, **environment: str
) -> tuple[Cost, str]:
    """The cost of all the suite's tasks, and the quality."""
    spec, out, costs = truth(suite), scratch / "result.json", []
    counts: Counter[str] = Counter()
    for task, images in zip(spec["tasks"], images_of(suite), strict=True):
        costs.append(process(*command, *images, "--json", out, **environment))
        counts.update(score.count_task(json.loads(out.read_text()), task, spec))
    cost = Cost(
        sum(c.seconds for c in costs), max(c.megabytes for c in costs), sum(c.cpu for c in costs)
    )
    if not counts["true"]:
        return cost, f"{counts['patterns']} patterns"
    return cost, f"F1 {2 * counts['right'] / (counts['found'] + counts['true']):.3f}"


def peers(args: argparse.Namespace, scratch: Path) -> None:
    header("Whole process", "Suite", "Command line", "Python", "Over extraction", *args.peers)
    # FAISS at its best: OpenBLAS may not recognise a recent processor.
    best = (
        {"OPENBLAS_CORETYPE": "SkylakeX"} if cvpattern.neighbours.simd_level() == "avx512" else {}
    )
    for suite in args.suites:
        commands = [DISCOVER, [sys.executable, "-c", PYTHON]]
        runs = [partial(scored, suite, command, scratch) for command in commands]
        runs += [
            partial(scored, suite, [args.peer_python, HERE / "peers.py", peer], scratch, **best)
            for peer in args.peers
        ]
        # In turns, so that a slow spell of the machine falls on all of them.
        turns = [[run() for run in runs] for _ in range(args.repeats)]
        (own, quality), (python, _), *others = map(min, zip(*turns, strict=True))
        extraction = partial(process, sys.executable, "-c", EXTRACTION, PYTHONPATH=PATH)
        floor = sum(extraction(*each, repeats=args.repeats).seconds for each in images_of(suite))
        cells = [f"{f1}, {cost}: **{cost.seconds / own.seconds:.1f}×**" for cost, f1 in others]
        row(suite.name, f"{quality}, {own}", python, f"{own.seconds / floor:.2f}×", *cells)


def methods(args: argparse.Namespace, scratch: Path) -> None:
    header("Methods", "Method", "Images", "Command line", "Python call")
    task = truth(args.suites[0])["tasks"][0]
    pair = [args.suites[0] / seen["image"] for seen in next(iter(task["objects"].values()))[:2]]
    large = [scratch / f"large-{path.name}" for path in pair]
    for path, enlarged in zip(pair, large, strict=True):
        cv2.imwrite(str(enlarged), cv2.resize(cv2.imread(str(path)), (4000, 3000)))
    many = images_of(args.suites[0])[0][:100]
    inputs = {"2": pair, "2 of 12 megapixels": large, str(len(many)): many}
    for method in ("verified", "yuan", "bouza", "wang-ma"):
        for name, images in inputs.items():
            if len(images) == 2 or method in ("verified", "yuan"):
                command = process(*DISCOVER, *images, "--method", method, repeats=2)
                python = call(partial(cvpattern.discover, images, method=method), 2)
                row(f"`{method}`", name, command, duration(python))


def stages(args: argparse.Namespace, scratch: Path) -> None:
    everything = images_of(args.suites[0])[0][:100]
    columns = []
    for images in (everything[:10], everything):
        features = [cvpattern.extract(image) for image in images]
        graph, result = cvpattern.cosets(features), cvpattern.discover(images)
        file = scratch / "saved.json"
        work = {
            "`extract`, one image after another": partial(list, map(cvpattern.extract, images)),
            '`cosets(search="exact")`': partial(cvpattern.cosets, features),
            '`cosets(search="lsh")`': partial(cvpattern.cosets, features, search="lsh"),
            "`prune`": partial(cvpattern.prune, features, graph),
            "`discover`, from features": partial(cvpattern.discover, features),
            "`Result.save`": partial(result.save, file),
            "`load`": partial(cvpattern.load, file),
            "`Result.to_coco`": partial(result.to_coco, scratch / "coco.json"),
            "`Result.report`": partial(result.report, scratch / f"report-{len(images)}"),
        }
        columns.append({name: duration(call(step)) for name, step in work.items()})
    header("Stages, from Python", "Call", "10 images", f"{len(everything)} images")
    for name in columns[0]:
        row(name, *(column[name] for column in columns))


def overheads(args: argparse.Namespace, scratch: Path) -> None:
    header("Start-up, threads and thumbnails", "Run", "Cost")
    for module in ("numpy", "cvpattern"):
        row(f"`import {module}`", process(sys.executable, "-c", f"import {module}", repeats=10))
    row("`cvpattern --help`", process(*CVPATTERN, "--help", repeats=10))
    for threads in (1, 2):
        cost = process(*DISCOVER, args.suites[0], "--threads", threads, repeats=3)
        row(f"{args.suites[0].name}, `--threads {threads}`", cost)
    (folder := scratch / "thumbnails").mkdir()
    rng = np.random.default_rng(0)
    for number in range(args.thumbnails):
        cv2.imwrite(str(folder / f"{number}.png"), plant.dead_leaves(rng, 64, 64))
    row(f"{args.thumbnails:,} thumbnails of 64 px", process(*DISCOVER, folder))


def parts(args: argparse.Namespace, scratch: Path) -> None:
    """The benchmarks that are scripts of their own."""
    largest = max(args.suites, key=lambda suite: len(images_of(suite)[0]))
    scripts = {
        "search": args.suites,
        "yuan": args.suites[:1],
        "hierarchy": [],
        "motions": [],
        "collection": [largest],
    }
    for name, arguments in scripts.items():
        print(f"\n## {name}.py", flush=True)
        subprocess.run([sys.executable, HERE / f"{name}.py", *arguments], check=True)


def main() -> None:
    sections = {each.__name__: each for each in (peers, methods, stages, overheads, parts)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("suites", nargs="*", type=Path)
    parser.add_argument(
        "--peers", nargs="*", choices=("faiss", "opencv", "colmap"), default=["faiss"]
    )
    parser.add_argument("--peer-python", default=sys.executable, help="runs the peers")
    parser.add_argument("--only", nargs="+", choices=sections, default=list(sections))
    parser.add_argument("--repeats", type=int, default=3, help="beside the peers; the best counts")
    parser.add_argument("--thumbnails", type=int, default=20_000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        for count in () if args.suites else (100, 1000):
            args.suites.append(suite := scratch / f"synthetic-{count}")
            plant.generate(suite, scratch, plant.LEVELS["standard"], count, count // 5, True, 1)
        for name in args.only:
            sections[name](args, scratch)


if __name__ == "__main__":
    main()
