"""The time that blots and clones take, and the smallest clones that are found.

    python benchmarks/plain.py WORK [--only NAME]

All inputs are generated, with the tests' own figures, and kept in the folder WORK.
"""

import argparse
import json
import sys
from pathlib import Path

import cv2
import numpy as np

import cvpattern
from timing import CVPATTERN, call, duration, header, process, row

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from scenes import as_jpeg, blot, cloned, clutter, grid, noisy, overlap, sky

PER_FIGURE = 10  # strips
REUSED = 20  # one strip in so many shows an earlier one, flipped
SIDES = 24, 32, 40, 48, 64  # of clones
FOUND = 0.2  # IoU of a clone and its outline


def figures(work: Path, count: int) -> Path:
    if not (folder := work / f"figures-{count}").exists():
        (draft := folder.with_suffix(".draft")).mkdir(parents=True, exist_ok=True)
        for number in range(count):
            strips = [
                blot(seed - 15)[:, ::-1] if seed % REUSED == REUSED - 1 else blot(seed)
                for seed in range(PER_FIGURE * number, PER_FIGURE * (number + 1))
            ]
            cv2.imwrite(str(draft / f"{number:04}.jpg"), grid(strips, 2, gutter=24)[0])
        draft.rename(folder)
    return folder


def discover(work: Path, count: int, *flags: str) -> float:
    """Prints a row for so many figures, and returns its seconds."""
    out = work / "result.json"
    command = *CVPATTERN, "discover", figures(work, count), *flags, "--json", out
    cost = process(*command, repeats=3 if count <= 20 else 1)
    found = sum(each["kind"] == "object" for each in json.loads(out.read_text())["patterns"])
    strips = PER_FIGURE * count
    row(count, f"{strips:,}", " ".join(flags), f"{found} of {strips // REUSED}", cost)
    return cost.seconds


def paper(work: Path) -> None:
    header("A paper", "Figures", "Strips", "Flags", "Patterns", "Cost")
    discover(work, 8)
    discover(work, 8, "--within-image")


def strips(work: Path) -> None:
    header("Ten times the strips", "Figures", "Strips", "Flags", "Patterns", "Cost")
    few, some, many = (discover(work, count) for count in (2, 20, 200))
    print(f"\nThat is {some / few:.1f} and {many / some:.1f} times as long.")


def clones(_: Path) -> None:
    header(
        "The search for clones", "Image", "Megapixels", "Found", "Without", "With", "Per megapixel"
    )
    for size in ((1200, 840), (2000, 1500), (4000, 3000)):
        busy = noisy(cv2.resize(clutter(0, 640, 480), size), 0, 4)
        for name, image in (("Sky", sky(0, size)), ("Shapes and noise", busy)):
            images = [as_jpeg(cloned(image, (100, 200), (800, 270), side=size[0] // 16)[0], 92)]
            without, within = (
                call(lambda: cvpattern.discover(images, within_image=on), 2)  # noqa: B023
                for on in (False, True)
            )
            found, megapixels = len(cvpattern.discover(images).patterns), np.prod(size) / 1e6
            times = map(duration, (without, within, (within - without) / megapixels))
            row(name, f"{megapixels:.0f}", found, *times)


def smallest(_: Path) -> None:
    header("The smallest clone that is found in all of six skies", "JPEG quality", "Side")

    def is_found(quality: int, side: int, seed: int) -> bool:
        image, places = cloned(sky(seed), (30, 60), (230.3, 100.6), side=side)
        return any(
            all(
                any(overlap(each.polygon, place) > FOUND for each in p.instances)
                for _, place in places
            )
            for p in cvpattern.discover([as_jpeg(image, quality)]).patterns
        )

    for quality in (95, 85, 75, 60):
        sides = (s for s in SIDES if all(is_found(quality, s, seed) for seed in range(1, 7)))
        row(quality, next(sides, None))


def main() -> None:
    cases = {each.__name__: each for each in (paper, strips, clones, smallest)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--only", choices=cases, nargs="+", default=list(cases))
    args = parser.parse_args()
    for name in args.only:
        cases[name](args.work)


if __name__ == "__main__":
    main()
