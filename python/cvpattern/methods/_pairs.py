"""What the two methods for a pair of images share: matches in, patterns out."""

from collections.abc import Sequence

import cv2
import numpy as np

from .._util.arrays import Doubles, Ints
from ..features import Features
from ..neighbours import nearest
from ..results.model import Findings, Instance, Link, Pattern

_DESCRIPTOR_NORM = 512
_PIXEL = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]])


def image_order(method: str, features: Sequence[Features]) -> list[int]:
    """0 and 1, in an order that depends on the images' content alone."""
    if len(features) != 2:
        raise ValueError(f"method {method!r} compares exactly two images, not {len(features)}")
    return sorted([0, 1], key=lambda image: features[image].digest)


def match(
    features: Sequence[Features], order: list[int], xi: float, *, k: int, limit: int, threads: int
) -> Ints:
    """Pairs of features nearer than ``xi`` that are each among the other's k nearest.

    Column i of the (m, 2) answer indexes ``features[i]``. Rows are the nearest ``limit``, in order.
    """
    a, b = (features[image].descriptors for image in order)
    forward, backward = nearest(a, b, k, threads=threads), nearest(b, a, k, threads=threads)
    first, place = np.nonzero(forward.distance < (_DESCRIPTOR_NORM * xi) ** 2)
    second = forward.feature[first, place]
    mutual = np.flatnonzero((backward.feature[second] == first[:, None]).any(axis=1))
    kept = mutual[np.argsort(forward.distance[first, place][mutual], kind="stable")[:limit]]
    return np.asarray(np.column_stack([first, second])[kept][:, order], np.int32)


def keypoints(
    features: Sequence[Features], matches: Ints, images: list[int], columns: int
) -> Doubles:
    """The first ``columns`` of the matches' keypoints in each of ``images``, side by side."""
    sides = [features[image].keypoints[matches[:, image], :columns] for image in images]
    return np.hstack(sides, dtype=np.float64)


def findings(
    features: Sequence[Features], matches: Ints, labels: Ints, details: object
) -> Findings:
    """A pattern for each label from 1 on, whose score is its number of matches."""
    patterns, links = [], []
    positions = keypoints(features, matches, [0, 1], 2)
    for index in range(labels.max(initial=0)):
        pairs = positions[labels == index + 1]
        instances = tuple(
            Instance(image=image, polygon=_outline(points), points=points)
            for image, points in enumerate(np.hsplit(pairs, 2))
        )
        first, second = (_share(i.polygon, features[i.image].size) for i in instances)
        score = float(len(pairs))
        patterns.append(Pattern(score=score, instances=instances))
        links.append(
            Link(
                pattern=index,
                instances=(0, 1),
                matches=len(pairs),
                score=score,
                covered=(first, second),
                pairs=pairs,
            )
        )
    return Findings(tuple(patterns), tuple(links), details)


def _outline(points: Doubles) -> Doubles:
    """The hull of a pixel around each point, which has an area even if they lie on a line."""
    corners = (points[:, None] + _PIXEL).reshape(-1, 2)
    hull = cv2.convexHull((corners - points[0]).astype(np.float32), returnPoints=False)
    return np.asarray(corners[hull.ravel().astype(np.intp)])


def _share(polygon: Doubles, size: tuple[int, int]) -> float:
    return min(cv2.contourArea(polygon.astype(np.float32)) / (size[0] * size[1]), 1.0)
