"""Time and memory for the frames of a camera that does not move, in which one thing does.

python benchmarks/static_camera.py PHOTO THING 40 400
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np


def write_frames(folder: Path, photo: str, thing: str, count: int) -> None:
    rng = np.random.default_rng(0)
    scene = cv2.resize(cv2.imread(photo), (640, 480))
    moving = cv2.resize(cv2.imread(thing), (100, 130))
    for number in range(count):
        frame = scene.copy()
        x, y = rng.integers(0, (540, 350))
        frame[y : y + 130, x : x + 100] = moving
        noisy = frame * rng.uniform(0.9, 1.1) + rng.normal(0, 3, (480, 640, 1))
        cv2.imwrite(str(folder / f"{number:05}.jpg"), noisy.clip(0, 255).astype(np.uint8))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo")
    parser.add_argument("thing")
    parser.add_argument("counts", nargs="+", type=int)
    args = parser.parse_args()
    for count in args.counts:
        with tempfile.TemporaryDirectory() as scratch:
            write_frames(Path(scratch), args.photo, args.thing, count)
            out, start = Path(scratch) / "result.json", time.perf_counter()
            run = subprocess.Popen(["cvpattern", "discover", "-q", scratch, "--json", out])
            peak = os.wait4(run.pid, 0)[2].ru_maxrss / 1024
            seconds, result = time.perf_counter() - start, json.loads(out.read_text())
        sizes = [len(pattern["instances"]) for pattern in result["patterns"]]
        links = len(result["links"]) / count
        print(f"{count} frames: {seconds:.1f} s, {peak:.0f} MB, {links:.1f} links a frame, {sizes}")


if __name__ == "__main__":
    main()
