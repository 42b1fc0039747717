"""Bouza and Cernuschi-Frías's simulation on point sets, for all methods, and with false matches."""

import argparse
from dataclasses import dataclass, replace

import numpy as np

import cvpattern

SIZE = (640, 480)
OBJECTS = 3
RADIUS = 30  # of an object, in pixels
ROTATION = np.deg2rad(30)

METHODS = {
    "bouza, as published": {"method": "bouza", "cut": "widest-gap", "cluster": "second"},
    "bouza": {"method": "bouza"},
    "wang-ma": {"method": "wang-ma"},
    "yuan": {"method": "yuan"},
    "verified": {"method": "verified"},
}


@dataclass(frozen=True)
class Scene:
    points: int  # of each object
    spacing: float  # between the objects' centres
    outliers: int = 0  # in each image, with no counterpart
    sigma: float = 0  # of the noise on the second image's positions
    false_matches: int = 0


LAYOUTS = {
    "12 points, objects 200 px apart": Scene(4, 200),
    "12 points, objects 100 px apart": Scene(4, 100),
    "90 points, objects 200 px apart": Scene(30, 200),
}
# What is varied: the field, its values, and what else is set meanwhile.
SWEEPS = {
    "outliers, σ = 0": ("outliers", range(0, 61, 10), {}),
    "σ, 30 outliers": ("sigma", range(1, 11), {"outliers": 30}),
    "false matches, σ = 1": ("false_matches", (0, 2, 5, 10, 20, 40, 60), {"sigma": 1}),
}


def descriptors(count, rng):
    values = np.abs(rng.standard_normal((count, 128)))
    return np.rint(512 * values / np.linalg.norm(values, axis=1, keepdims=True)).clip(0, 255)


def keypoints(positions, rng):
    count = len(positions)
    return np.c_[positions, rng.uniform(2, 6, count), rng.uniform(0, 2 * np.pi, count)]


def simulate(scene, rng):
    """Two images' features. The first rows of both are the objects' points, object by object."""
    corners = np.exp(2j * np.pi * np.arange(OBJECTS) / OBJECTS)
    centres = complex(*SIZE) / 2 + corners * scene.spacing / abs(corners[1] - corners[0])
    shape = (OBJECTS, scene.points)
    offsets = RADIUS * np.sqrt(rng.random(shape)) * np.exp(2j * np.pi * rng.random(shape))

    def placed(angle):
        points = (centres[:, None] + offsets * np.exp(1j * angle)).ravel()
        return np.c_[points.real, points.imag]

    first = keypoints(placed(0), rng)
    noisy = placed(ROTATION) + rng.normal(0, scene.sigma, (len(first), 2))
    second = np.c_[noisy, first[:, 2], (first[:, 3] + ROTATION) % (2 * np.pi)]
    shared = descriptors(len(first) + scene.false_matches, rng)
    scattered = (scene.false_matches + scene.outliers, 2)
    return [
        cvpattern.Features(
            np.r_[true, keypoints(rng.random(scattered) * SIZE, rng)],
            np.r_[shared, descriptors(scene.outliers, rng)],
            size=SIZE,
        )
        for true in (first, second)
    ]


def is_right(result, features, scene):
    """Each object has its own pattern, with most of its points, and there is no other pattern."""
    true = features[0].keypoints[: OBJECTS * scene.points, :2]
    found = []
    for pattern in result.patterns:
        points = np.vstack(
            [np.empty((0, 2)), *(i.points for i in pattern.instances if i.image == 0)]
        )
        held = (np.linalg.norm(true[:, None] - points, axis=2) < 0.01).any(axis=1)
        counts = held.reshape(OBJECTS, -1).sum(axis=1)
        if np.count_nonzero(counts) != 1 or 2 * counts.max() <= max(scene.points, len(points)):
            return False
        found.append(counts.argmax())
    return sorted(found) == list(range(OBJECTS))


def success(scene, options, runs):
    right = 0
    for seed in range(runs):
        features = simulate(scene, np.random.default_rng(seed))
        right += is_right(cvpattern.discover(features, threads=1, **options), features, scene)
    return 100 * right / runs


def plot(rates, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 7.5), layout="constrained")
    grid = figure.subplots(len(LAYOUTS), len(SWEEPS), sharex="col", sharey=True)
    for axes, ((layout, sweep), by_method) in zip(grid.flat, rates.items(), strict=True):
        for index, (method, row) in enumerate(by_method.items()):
            style = {"marker": "osD^x"[index], "markersize": 10 - 1.5 * index, "fillstyle": "none"}
            axes.plot(SWEEPS[sweep][1], row, label=method, **style)
        axes.set(xlabel=sweep, ylabel="runs right, %", ylim=(-5, 105))
        axes.set_title(layout, fontsize=10)
        axes.label_outer()
    figure.legend(handles=grid[0, 0].lines, loc="outside upper center", ncols=len(METHODS))
    figure.savefig(path, dpi=90)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=50, help="for each figure")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--plot", metavar="FILE", help="needs Matplotlib")
    arguments = parser.parse_args()
    rates = {}
    for layout, base in LAYOUTS.items():
        for sweep, (field, values, fixed) in SWEEPS.items():
            print(f"\n| {layout}: % right by {sweep} | {' | '.join(map(str, values))} |")
            print("|---" * (len(values) + 1) + "|")
            scenes = [replace(base, **fixed, **{field: value}) for value in values]
            rates[layout, sweep] = {}
            for method in arguments.methods:
                row = [success(scene, METHODS[method], arguments.runs) for scene in scenes]
                rates[layout, sweep][method] = row
                print(f"| {method} | {' | '.join(f'{rate:.0f}' for rate in row)} |")
    if arguments.plot:
        plot(rates, arguments.plot)


if __name__ == "__main__":
    main()
