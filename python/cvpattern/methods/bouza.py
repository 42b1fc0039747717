"""Bouza and Cernuschi-Frías's method: nonreciprocal clustering of the matches of two images."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .. import hierarchy
from .._util.arrays import Doubles, Ints
from ..features import Features
from ..options.pairs import BouzaOptions
from ..results.model import Findings
from . import _pairs


@dataclass(frozen=True, eq=False)
class Dendrogram:
    """The ``details`` of a result of ``method="bouza"``. Its leaves are the matches.

    Attributes
    ----------
    linkage : (m - 1, 4) array
        SciPy's linkage matrix, with Forsyth dissimilarities as heights.
    height : float
        Of the cut.
    labels : (m,) array
        For each match, 1 + the index of its pattern, or 0 for a stray.
    matches : (m, 2) array
        Each match's feature in the first image and in the second.
    """

    linkage: Doubles
    height: float
    labels: Ints
    matches: Ints


def run(features: Sequence[Features], options: BouzaOptions, threads: int) -> Findings:
    """Find the objects that two images share."""
    order = _pairs.image_order("bouza", features)
    matches = _pairs.match(
        features, order, options.xi, k=1, limit=options.max_matches, threads=threads
    )
    clustered = {"both": order, "first": [0], "second": [1]}[options.cluster]
    vectors = _pairs.keypoints(features, matches, clustered, 4)
    linkage = hierarchy.linkage(hierarchy.forsyth(vectors, threads=threads))
    if options.cut == "robust":
        cut = hierarchy.robust_cut(
            linkage, min_size=options.min_matches, strays=options.strays, forsyth=True
        )
    else:
        cut = hierarchy.widest_gap_cut(linkage)
    labels = cut.labels[: len(matches)]  # a linkage of no rows may mean no match at all
    if options.min_matches is not None:
        labels[np.bincount(labels)[labels] < options.min_matches] = 0
    details = Dendrogram(linkage, cut.height, labels, matches)
    return _pairs.findings(features, matches, labels, details)
