"""The time and memory of finding duplicates, beside a perceptual hash.

    python benchmarks/duplicates.py PHOTOS WORK [--peer "python phash.py"] [--only NAME]

Each image is a collage of four random parts of the photos in the folder PHOTOS, so that all differ.
One in twenty also has a smaller copy. The inputs are kept in the folder WORK. The peer is called as
`PEER FOLDER --json FILE`.
"""

import argparse
import json
import shlex
import shutil
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from timing import CVPATTERN, header, process, row


class Case(NamedTuple):
    files: int
    size: tuple[int, int]
    method: str = "whole-image"
    exact: bool = False  # all are copies of one file


CASES = {
    "photos": Case(1000, (500, 375)),
    "large": Case(100, (3872, 2592)),
    "thumbnails": Case(100_000, (64, 64)),
    "copies": Case(5000, (500, 375), "verified", exact=True),
}
COPIED = 20


def collage(
    photos: list[np.ndarray], size: tuple[int, int], rng: np.random.Generator
) -> np.ndarray:
    image = np.empty((size[1], size[0], 3), np.uint8)
    x, y = (rng.uniform(0.3, 0.7, 2) * size).astype(int)
    for part in (image[:y, :x], image[:y, x:], image[y:, :x], image[y:, x:]):
        photo = photos[rng.integers(len(photos))]
        side = (rng.uniform(0.4, 0.8) * np.array(photo.shape[:2])).astype(int)
        top, left = rng.integers(0, photo.shape[:2] - side)
        window = photo[top : top + side[0], left : left + side[1]]
        step = max(1, side[0] // (2 * len(part)))
        part[:] = cv2.resize(window[::step, ::step].copy(), part.shape[1::-1])
    if size[0] > 1000:  # a camera's grain, which makes up most of its files
        image = cv2.add(image, rng.integers(0, 10, image.shape, np.uint8))
    return image


def make(folder: Path, case: Case, photos: list[np.ndarray]) -> None:
    rng, draft = np.random.default_rng(0), folder.with_suffix(".draft")
    draft.mkdir(parents=True, exist_ok=True)
    image = collage(photos, case.size, rng)
    for number in range(case.files):
        file = draft / f"{number:06}.jpg"
        if case.exact and number:
            shutil.copy(draft / "000000.jpg", file)
        elif number % COPIED == 1:
            smaller = cv2.resize(image, None, fx=0.75, fy=0.75, interpolation=cv2.INTER_AREA)
            cv2.imwrite(str(file), smaller, (cv2.IMWRITE_JPEG_QUALITY, 75))
        else:
            image = collage(photos, case.size, rng)
            cv2.imwrite(str(file), image, (cv2.IMWRITE_JPEG_QUALITY, 90))
    draft.rename(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--peer", type=shlex.split)
    parser.add_argument("--only", choices=CASES, nargs="+", default=list(CASES))
    args = parser.parse_args()
    photos = [cv2.imread(str(file)) for file in sorted(args.photos.glob("*.jpg"))]
    header("Duplicates", "Files", "Method", "Spare files found", "Cost", "Peer", "Speed-up")
    for name in args.only:
        case, folder, out = CASES[name], args.work / name, args.work / "result.json"
        if not folder.exists():
            make(folder, case, photos)
        repeats = 3 if case.files <= 1000 else 1
        command = *CVPATTERN, "duplicates", folder, "--method", case.method, "--json", out
        own = process(*command, repeats=repeats)
        spare = sum(len(each["images"]) - 1 for each in json.loads(out.read_text())["duplicates"])
        planted = case.files - 1 if case.exact else case.files // COPIED
        compared: tuple[object, ...] = "", ""
        if args.peer and case.files <= 1000:
            peer = process(*args.peer, folder, "--json", out, repeats=repeats)
            compared = peer, f"{peer.seconds / own.seconds:.2f}"
        files = f"{case.files:,} of {case.size[0]} × {case.size[1]}"
        row(files, case.method, f"{spare:,} of {planted:,}", own, *compared)


if __name__ == "__main__":
    main()
