"""Synthetic matches with known objects, for the tests and the benchmark of ``group_matches``."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.transform import Rotation

SIZE = np.array([640, 480])
FOCAL = 800


def mislabelled(found, truth):
    """The share of wrong labels under the best renaming of objects. 0 is never renamed."""
    table = np.zeros((found.max() + 1, truth.max() + 1), int)
    np.add.at(table, (found, truth), 1)
    objects = table[1:, 1:]
    return 1 - (table[0, 0] + objects[linear_sum_assignment(-objects)].sum()) / len(truth)


def surface(shape, count, rng):
    """Points of an object about 1 in radius, which the camera sees along +z."""
    points = rng.uniform(-1, 1, (count, 3))
    if shape == "plane":
        return points * [1, 1, 0]
    if shape == "cloud":
        return points
    if shape == "ball":
        points[:, 2] = -np.abs(points[:, 2]) - 0.3
        return points / np.linalg.norm(points, axis=1, keepdims=True)
    points[np.arange(count), rng.integers(3, size=count)] = 1  # three faces of a box
    return 0.75 * Rotation.align_vectors([[0, 0, -1]], [[1, 1, 1]])[0].apply(points)


def view(points, centre, radius):
    """The image of an object that is centred on a pixel and turned towards the camera."""
    depth = FOCAL / radius
    return centre + FOCAL * points[:, :2] / (depth + points[:, 2:])


def places(count, rng):
    columns = int(np.ceil(np.sqrt(count)))
    cell = SIZE / [columns, np.ceil(count / columns)]
    row, column = np.divmod(rng.permutation(count), columns)
    return (np.c_[column, row] + rng.uniform(0.4, 0.6, (count, 2))) * cell, 0.4 * cell.min()


def scene(shapes, count, false, rng, noise=0.5):
    """Objects of ``count`` matches each that turn and trade places, among false matches."""
    (first, radius), (second, _) = places(len(shapes), rng), places(len(shapes), rng)
    parts = []
    for shape, here, there in zip(shapes, first, second, strict=True):
        points = surface(shape, count, rng)
        turn = Rotation.from_euler("xyz", rng.uniform(-1, 1, 3) * [15, 20, 180], degrees=True)
        moved = view(turn.apply(points), there, radius * rng.uniform(0.7, 1.1))
        parts.append(np.c_[view(points, here, radius), moved])
    return with_false_matches(parts, false, rng, noise)


def sliding(count, false, rng, step=20, noise=0.5):
    """Two flat objects that touch in both images, and move by only ``step`` pixels differently."""
    a = rng.uniform([120, 120], [320, 360], (2, count, 2)) + np.array([[[0, 0]], [[200, 0]]])
    parts = [np.c_[a[0], a[0] + [30, 10]], np.c_[a[1], a[1] + [30, 10 + step]]]
    return with_false_matches(parts, false, rng, noise)


def with_false_matches(parts, false, rng, noise):
    parts = [rng.random((false, 4)) * np.tile(SIZE, 2), *parts]
    matches = np.vstack(parts)
    matches += rng.normal(0, noise, matches.shape)
    return matches[:, :2], matches[:, 2:], np.repeat(range(len(parts)), list(map(len, parts)))
