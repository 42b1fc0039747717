"""Plant artwork in cluttered scenes, with exact outlines as ground truth.

python plant.py OUT --data DIR --level standard --seed 1
python plant.py OUT --images 2000 --objects 400 --synthetic
"""

import argparse
import json
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

WIDTH, HEIGHT = 640, 480
Pixels = NDArray[np.uint8]
Quad = NDArray[np.float32]


@dataclass(frozen=True)
class Level:
    size: tuple[float, float]  # an instance's long side, in pixels
    tilt: float  # largest out-of-plane rotation, in degrees
    occlusion: float  # largest hidden share of an instance
    mirrored: float  # share of instances that are flipped
    copies: bool  # whether one image may hold the same object twice


LEVELS = {
    "standard": Level((150, 280), 40, 0.3, 0.0, copies=False),
    "hard": Level((100, 220), 55, 0.45, 0.25, copies=True),
}


def dead_leaves(rng: Generator, width: int, height: int) -> Pixels:
    """Overlapping shapes with a power-law size distribution: endless unrelated clutter."""
    canvas = np.full((height, width, 3), 128, np.uint8)
    count = width * height // 90
    radii = np.minimum(4 / np.sqrt(rng.uniform(1e-4, 1, (count, 1, 1))), 90)
    sides = rng.integers(3, 9, (count, 1))
    turns = np.sort(rng.uniform(0, 2 * np.pi, (count, 8)) + 7 * (np.arange(8) >= sides))
    spokes = np.dstack([np.cos(turns), np.sin(turns)]) * rng.uniform(1, 3.5, (count, 8, 1))
    corners = (rng.uniform((0, 0), (width, height), (count, 1, 2)) + radii * spokes).astype(
        np.int32
    )
    colours = rng.normal(rng.uniform(70, 185, (count, 1)), 15, (count, 3)).tolist()
    for shape, own, colour in zip(corners, sides.ravel().tolist(), colours, strict=True):
        cv2.fillPoly(canvas, [shape[:own]], colour)
    return cv2.GaussianBlur(canvas, (0, 0), 0.8)


def overlap(a: Quad, b: Quad) -> float:
    shared, _ = cv2.intersectConvexConvex(a, b)
    return shared / min(cv2.contourArea(a), cv2.contourArea(b))


def place(rng: Generator, level: Level, aspect: float, taken: list[Quad]) -> Quad | None:
    """A random view of a rectangle, inside the frame; it may touch the others."""
    for _ in range(300):
        side = rng.uniform(*level.size)
        half = np.array([aspect, 1]) * side / 2 / max(aspect, 1)
        corners = np.c_[half * [[-1, -1], [1, -1], [1, 1], [-1, 1]], np.zeros(4)]
        axis, spin = rng.uniform(0, 2 * np.pi, 2)
        tilt = np.deg2rad(rng.uniform(0, level.tilt)) * np.array([np.cos(axis), np.sin(axis), 0])
        corners = corners @ (cv2.Rodrigues(tilt)[0] @ cv2.Rodrigues(np.array([0, 0, spin]))[0]).T
        quad = corners[:, :2] / (1 + corners[:, 2:] / (3 * side))
        quad = (quad + rng.uniform((0, 0), (WIDTH, HEIGHT))).astype(np.float32)
        inside = (quad >= 0).all() and (quad < (WIDTH, HEIGHT)).all()
        if inside and all(overlap(quad, other) < 0.08 for other in taken):
            return quad
    return None


def paste(
    rng: Generator, level: Level, scene: Pixels, art: Pixels, quad: Quad
) -> tuple[Pixels, dict[str, object]]:
    """The scene with the artwork on it, and the truth about that instance."""
    shrink = np.sqrt(cv2.contourArea(quad) / (art.shape[0] * art.shape[1]))
    art = cv2.resize(art, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    mirrored = rng.random() < level.mirrored
    if mirrored:
        art = cv2.flip(art, 1)
    height, width = art.shape[:2]
    lit = 255 * (art / 255) ** rng.uniform(0.7, 1.4) * rng.uniform(0.65, 1.05, 3)

    # A slanted cut hides one side; the scene shows through, as if it lay in front.
    angle = rng.uniform(0, 2 * np.pi)
    depth = np.add.outer(np.arange(height) * np.sin(angle), np.arange(width) * np.cos(angle))
    hidden = rng.uniform(0, level.occlusion) if rng.random() < 0.5 else 0.0
    visible = depth >= np.quantile(depth, hidden)

    source = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32) - 0.5
    warp = cv2.getPerspectiveTransform(source, quad)
    alpha = cv2.warpPerspective(visible.astype(np.float32), warp, (WIDTH, HEIGHT))[..., None]
    layer = cv2.warpPerspective(lit, warp, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REPLICATE)
    outline = cv2.convexHull(np.argwhere(visible)[:, ::-1].astype(np.float32))
    in_scene = cv2.perspectiveTransform(cv2.approxPolyDP(outline, 1.0, True), warp)[:, 0]
    truth = {
        "polygon": in_scene.astype(float).round(1).tolist(),
        "mirrored": bool(mirrored),
        "corners": (quad[[1, 0, 3, 2]] if mirrored else quad).astype(float).round(2).tolist(),
    }
    return np.clip(alpha * layer + (1 - alpha) * scene, 0, 255).astype(np.uint8), truth


def photograph(path: Path) -> Pixels:
    image = cv2.imread(str(path))
    if image.shape[0] > image.shape[1]:
        image = cv2.rotate(image, cv2.ROTATE_90_CLOCKWISE)
    return cv2.resize(image, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)


def generate(
    out: Path, data: Path, level: Level, images: int, objects: int, synthetic: bool, seed: int
) -> None:
    """Write the scenes and their truth.json; each object appears 5 to 10 times."""
    rng = np.random.default_rng(seed)
    photos = [] if synthetic else rng.permutation(sorted((data / "unrelated").glob("*.jpg")))
    artwork = [] if synthetic else rng.permutation(sorted((data / "artwork").glob("*.jpg")))
    if not synthetic and (images > len(photos) or objects > len(artwork)):
        raise SystemExit(f"{data} has {len(photos)} photos, {len(artwork)} covers: use --synthetic")
    arts = [
        dead_leaves(rng, 240, 320) if synthetic else cv2.imread(str(artwork[k]))
        for k in range(objects)
    ]
    contents: list[list[int]] = [[] for _ in range(images)]
    for k in range(objects):
        hosts = rng.choice(images, min(images, rng.integers(5, 11)), replace=False)
        if level.copies:
            hosts[-1] = hosts[0]
        for host in hosts:
            contents[host].append(k)

    out.mkdir(parents=True, exist_ok=True)
    names = [f"{i:05}.jpg" for i in range(images)]
    truth: dict[int, list[dict[str, object]]] = {}
    for i, name in enumerate(names):
        scene = dead_leaves(rng, WIDTH, HEIGHT) if synthetic else photograph(photos[i])
        taken: list[Quad] = []
        for k in contents[i]:
            quad = place(rng, level, arts[k].shape[1] / arts[k].shape[0], taken)
            if quad is not None:
                taken.append(quad)
                scene, instance = paste(rng, level, scene, arts[k], quad)
                truth.setdefault(k, []).append({"image": name, **instance})
        scene = cv2.GaussianBlur(scene, (0, 0), rng.uniform(0.3, 0.9))
        noisy = np.clip(
            scene + rng.uniform(1, 4) * rng.standard_normal(scene.shape, np.float32), 0, 255
        )
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(65, 95))]
        cv2.imwrite(str(out / name), noisy.astype(np.uint8), quality)

    task = {"images": names, "objects": {k: v for k, v in truth.items() if len(v) > 1}}
    suite = {"metric": "instances", "complete": True, "min_iou": 0.5, "tasks": [task]}
    (out / "truth.json").write_text(json.dumps(suite))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--data", type=Path, help="a folder with unrelated/*.jpg and artwork/*.jpg")
    parser.add_argument("--level", choices=LEVELS, default="standard")
    parser.add_argument("--images", type=int, default=60)
    parser.add_argument("--objects", type=int, default=10)
    parser.add_argument("--synthetic", action="store_true", help="draw everything; any size")
    parser.add_argument("--seed", type=int, default=0)
    a = parser.parse_args()
    if not (a.data or a.synthetic):
        parser.error("give --data or --synthetic")
    generate(a.out, a.data, LEVELS[a.level], a.images, a.objects, a.synthetic, a.seed)


if __name__ == "__main__":
    main()
