"""Yuan et al.'s equations, written out literally, and features to try them on."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from cvpattern import Features

LAYOUTS = ["scattered", "grid", "coincident", "collinear", "huge"]


def make_features(positions, descriptors):
    keypoints = np.column_stack([positions, np.ones((len(positions), 2))])
    return Features(keypoints, np.rint(descriptors).clip(0, 255))


def random_images(seed, counts, layout="scattered"):
    """Images that draw noisy words from one small vocabulary, so that chance matches abound."""
    rng = np.random.default_rng(seed)
    words = rng.integers(0, 256, (40, 128))
    images = []
    for n in counts:
        positions = {
            "scattered": rng.uniform(0, 100, (n, 2)),
            "grid": rng.integers(0, 5, (n, 2)),
            "coincident": np.full((n, 2), 3),
            "collinear": rng.integers(0, 30, (n, 1)) * [0, 1],
            "huge": rng.uniform(-9e8, 9e8, (n, 2)),
        }[layout]
        noise = rng.normal(size=(n, 128)) * rng.uniform(0, 18, (n, 1))
        images.append(make_features(positions, words[rng.integers(0, 40, n)] + noise))
    return images


def distances(images, epsilon):
    """The dense table of distances, infinite outside the co-sets."""
    descriptors = np.vstack([image.descriptors for image in images])
    owner = np.repeat(np.arange(len(images)), [len(image) for image in images])
    table = cdist(descriptors, descriptors)
    return np.where((table <= epsilon) & (owner[:, None] != owner), table, np.inf)


def groups(images, k):
    found = []
    for image in images:
        table = cdist(image.keypoints[:, :2], image.keypoints[:, :2], "sqeuclidean")
        np.fill_diagonal(table, -1)
        found += list(len(found) + np.argsort(table, axis=1, kind="stable")[:, :k])
    return found


def scores(images, epsilon, k, score, alpha=np.inf):
    """The score of every pair of groups."""
    table, members = distances(images, epsilon), groups(images, k)
    edges = np.isfinite(table)
    weights = edges * np.exp(-(np.where(edges, table, 0) ** 2) / alpha)
    result = np.zeros(table.shape)
    for q, p in np.ndindex(table.shape):
        block = members[q][:, None], members[p]
        if score == "exact":
            result[q, p] = weights[block][linear_sum_assignment(-weights[block])].sum()
        else:
            result[q, p] = edges[block].any(axis=1).sum()
    return np.minimum(result, result.T) if score == "tight" else result


def survivors(table, centres, threshold):
    return centres & (table[:, centres] >= threshold).any(axis=1)
