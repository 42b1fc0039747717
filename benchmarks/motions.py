"""Accuracy and time of ``group_matches``, on synthetic scenes and on labelled matches."""

import argparse
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np

from cvpattern import group_matches

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from motion_scenes import mislabelled, scene, sliding

MIXED = ["plane", "box", "ball"]
SCENES = {
    "a box, 70% false": partial(scene, ["box"], 90, 210),
    "a plane, 90% false": partial(scene, ["plane"], 100, 900),
    "plane, box and ball, 40% false": partial(scene, MIXED, 60, 120),
    "the same, 15 matches each": partial(scene, MIXED, 15, 30),
    "the same, 2 px of noise": partial(scene, MIXED, 60, 120, noise=2),
    "the same, none false": partial(scene, MIXED, 60, 0),
    "two clouds with no surface, 40% false": partial(scene, ["cloud"] * 2, 90, 120),
    "twelve objects, 50% false": partial(scene, MIXED * 4, 40, 480),
    "two planes sliding 20 px, 40% false": partial(sliding, 75, 100),
    "three objects, 10,000 matches": partial(scene, MIXED, 2000, 4000),
    "three objects, 100,000 matches": partial(scene, MIXED, 20_000, 40_000),
}


def measure(a, b, truth):
    start = time.perf_counter()
    found = group_matches(a, b)
    milliseconds = 1000 * (time.perf_counter() - start)
    return 100 * mislabelled(found, truth), 100 * (found.max() == truth.max()), milliseconds


def report(name, rows):
    wrong, counted, milliseconds = np.mean(rows, axis=0)
    print(f"| {name} | {wrong:.1f} | {counted:.0f} | {milliseconds:.1f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="CSV with a header: x1,y1,x2,y2,label")
    parser.add_argument("--runs", type=int, default=20, help="of each small synthetic scene")
    arguments = parser.parse_args()
    print("| Matches | Mislabelled, % | Right number of objects, % | ms |\n|---|---|---|---|")
    rows = []
    for path in arguments.files:
        table = np.loadtxt(path, delimiter=",", skiprows=1)
        rows.append(measure(table[:, :2], table[:, 2:4], table[:, 4].astype(int)))
        report(path.stem, rows[-1:])
    if rows:
        report("mean", rows)
        return
    for name, make in SCENES.items():
        runs = min(arguments.runs, 3) if name.endswith("000 matches") else arguments.runs
        report(name, [measure(*make(np.random.default_rng(seed))) for seed in range(runs)])


if __name__ == "__main__":
    main()
