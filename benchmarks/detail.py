"""How small a thing each ``detail`` finds, and how well it is outlined.

    python benchmarks/detail.py PHOTOS ARTWORK

A piece of artwork is planted, turned at random, on two enlarged photos from the folder PHOTOS. Each
cell gives the share of such pairs that are found and, of those, the median distance in full-size
pixels from the true border to the outline.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np

import cvpattern

CASES = {  # image size: the sides to try
    (640, 480): (40, 60, 80, 120),
    (4000, 3000): (100, 150, 220, 300, 450),
}
PAIRS = 10


def planted(
    photo: Path, art: Path, size: tuple[int, int], side: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A scene, and points along the border of the artwork in it."""
    scene = cv2.resize(cv2.imread(str(photo), 0), size, interpolation=cv2.INTER_CUBIC)
    square = cv2.resize(cv2.imread(str(art), 0), (side, side), interpolation=cv2.INTER_AREA)
    warp = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), 1)
    warp[:, 2] = rng.uniform(1.5 * side, np.subtract(size, 1.5 * side))
    cv2.warpAffine(square, warp, size, scene, borderMode=cv2.BORDER_TRANSPARENT)
    corners = (np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * side - 0.5) @ warp[:, :2].T + warp[:, 2]
    return scene, np.linspace(corners, np.roll(corners, 1, axis=0), 9)[:-1].reshape(-1, 2)


def border_error(polygon: np.ndarray, border: np.ndarray) -> float:
    outline = polygon.astype(np.float32)
    return float(np.median([abs(cv2.pointPolygonTest(outline, tuple(p), True)) for p in border]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("artwork", type=Path)
    args = parser.parse_args()
    photos, artwork = (sorted(folder.glob("*.jpg")) for folder in (args.photos, args.artwork))
    print("| Image | Thing | `fast` | `default` | `fine` |\n|---|---|---|---|---|")
    for size, side in ((size, side) for size, sides in CASES.items() for side in sides):
        rng = np.random.default_rng(side)
        scenes, borders = zip(
            *(planted(photos[i], artwork[i // 2], size, side, rng) for i in range(2 * PAIRS)),
            strict=True,
        )
        cells = []
        for detail in ("fast", "default", "fine"):
            errors = {
                instance.image: error
                for pattern in cvpattern.discover(scenes, detail=detail).patterns
                for instance in pattern.instances
                if (error := border_error(instance.polygon, borders[instance.image])) < side / 3
            }
            typical = f", {np.median(list(errors.values())):.1f} px" if errors else ""
            cells.append(f"{len(errors) / len(scenes):.0%}{typical}")
        print(f"| {size[0]} × {size[1]} | {side} px | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
