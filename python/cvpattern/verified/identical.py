"""The proposer for identical pictures, which may be too small or too plain for their features."""

from collections.abc import Iterator, Sequence

import numpy as np

from .._core.verified import PROPOSAL
from ..features.pictures import Picture
from . import regions
from .proposing import Proposed, proposal_for


class IdenticalProposer:
    """Each picture proposes the first one that has its digest."""

    name = "identical"

    def __init__(self, pictures: Sequence[Picture]) -> None:
        self._pictures = pictures

    def propose(self, queries: Sequence[int], targets: Sequence[int]) -> Iterator[Proposed]:
        first = {self._pictures[target].digest: target for target in reversed(targets)}
        for query in queries:
            picture = self._pictures[query]
            other = first.get(picture.digest, query)
            if other == query or not picture.pixels:
                yield query, np.zeros(0, PROPOSAL)
            else:
                points = (
                    picture.keypoints[:, :2].astype(float)
                    if len(picture)
                    else regions.frame(picture.size)
                )
                yield query, proposal_for(other, 0, np.eye(3), points, dense=True)
