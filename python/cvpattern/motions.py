"""Group the matches of any matcher into rigid objects, by their positions alone."""

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._util.arrays import Doubles, Ints, numeric_rows

# Three quarters of the points of an image 640 across lie about this near to its centre.
_RADIUS = 250
_FARTHEST = 4000  # radii


def group_matches(points_a: ArrayLike, points_b: ArrayLike) -> Ints:
    """Tell which matches between two images belong to which rigid object, and which are false.

    Objects may be flat, solid or mirrored, and there may be any number of them, or none. Each needs
    at least six matches. The unit and origin of each image's coordinates, and the order of the
    matches, do not matter.

    Parameters
    ----------
    points_a, points_b : (n, 2) arrays
        Row i holds the x and y of match i in the first image and in the second.

    Returns
    -------
    (n,) int32 array
        0 for a false match, and from 1 on for the objects, largest first.

    Examples
    --------
    >>> a = np.random.default_rng(0).uniform(0, 100, (20, 2))
    >>> b = a + [30, 5]
    >>> b[:2] = [[400, 0], [0, 300]]
    >>> group_matches(a, b)[:4].tolist()
    [0, 0, 1, 1]
    """
    a, b = numeric_rows("points_a", points_a, 2), numeric_rows("points_b", points_b, 2)
    if len(a) != len(b):
        raise ValueError(f"points_a has {len(a)} rows but points_b has {len(b)}")
    if len(a) == 0:
        return np.zeros(0, np.int32)
    distinct, rows = np.unique(np.hstack([a, b], dtype=np.float64), axis=0, return_inverse=True)
    matches = np.hstack([_normalised(side) for side in np.hsplit(distinct, 2)], dtype=np.float32)
    return _core.motions.group_matches(matches)[rows.ravel()]


def _normalised(points: Doubles) -> Doubles:
    """The points in the unit that the core expects. A few wild ones do not affect it."""
    offsets = points / 4 - np.median(points / 4, axis=0)  # quartered, lest they overflow
    radii = np.hypot(*offsets.T)
    if not radii.any():
        return offsets
    radius = float(np.quantile(radii[radii > 0], 0.75))
    limit = _FARTHEST * radius
    return np.asarray(offsets.clip(-limit, limit) / radius * _RADIUS)
