"""Yuan et al.'s method by the paper's own measures, on a suite of planted objects.

    python benchmarks/yuan.py SUITE [--objects N] [--threads N]

As in the paper, each run gets only the images that hold one object. Precision is the share of
surviving features that lie on an object which those images repeat. Recall is the share of the
object's area inside the outlines of the patterns.
"""

import argparse
import json
import time
from pathlib import Path

import cv2
import numpy as np

import cvpattern

SETTINGS = {
    "the paper's": {},
    'search="lsh"': {"search": "lsh"},
    'score="tight"': {"score": "tight"},
    'score="exact"': {"score": "exact"},
    "rounds=3": {"rounds": 3},
}


def filled(size, polygons):
    mask = np.zeros(size[::-1], np.uint8)
    for polygon in polygons:
        cv2.fillPoly(mask, [np.rint(polygon).astype(np.int32)], 1)
    return mask > 0


def outlines(instances, name):
    return [instance["polygon"] for instance in instances if instance["image"] == name]


def holders(instances):
    return sorted({instance["image"] for instance in instances})


def measure(objects, target, features, options):
    """Precision, recall and seconds for one object."""
    names = holders(target)
    repeated = [i for own in objects if len({*holders(own)} & {*names}) > 1 for i in own]
    start = time.perf_counter()
    result = cvpattern.discover([features[name] for name in names], method="yuan", **options)
    seconds = time.perf_counter() - start
    instances = [instance for pattern in result.patterns for instance in pattern.instances]
    right, covered = [], []
    for image, name in enumerate(names):
        size = features[name].size
        points = result.details.positions[image][result.details.kept[image]]
        x, y = np.rint(points).astype(int).clip(0, np.subtract(size, 1)).T
        right.append(filled(size, outlines(repeated, name))[y, x])
        found = filled(size, [i.polygon for i in instances if i.image == image])
        covered.append(found[filled(size, outlines(target, name))])
    right = np.concatenate(right)
    return right.sum() / max(len(right), 1), np.concatenate(covered).mean(), seconds


def spread(values):
    return f"{min(values):.2f}–{max(values):.2f} ({np.median(values):.2f})"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("suite", type=Path, help="a folder of images with a truth.json")
    parser.add_argument("--objects", type=int, default=10)
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    objects = [*json.loads((args.suite / "truth.json").read_text())["tasks"][0]["objects"].values()]
    targets = [own for own in objects if len(holders(own)) > 1][: args.objects]
    names = {name for target in targets for name in holders(target)}
    features = {name: cvpattern.extract(args.suite / name) for name in names}
    counts = [sum(len(features[name]) for name in holders(target)) for target in targets]
    print(f"{len(targets)} objects, with {min(counts):,} to {max(counts):,} features in a run.\n")
    print("| Options | Precision (median) | Recall (median) | Median ms after SIFT |")
    print("|---|---|---|---|")
    print("| reported in the paper, on its own photos | 0.82–0.98 | 0.31–0.78 | |")
    for label, options in SETTINGS.items():
        options = {**options, "threads": args.threads}
        runs = [measure(objects, target, features, options) for target in targets]
        precision, recall, seconds = np.transpose(runs)
        milliseconds = 1e3 * np.median(seconds)
        print(f"| {label} | {spread(precision)} | {spread(recall)} | {milliseconds:.0f} |")


if __name__ == "__main__":
    main()
