"""The costly steps of the default method."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from .._util.arrays import Doubles
from ..features.pictures import Picture
from ..runtime import Runner
from .clones import CloneProposer
from .identical import IdenticalProposer
from .index import Index
from .linking import Pair, verify
from .outlines import OutlineTask, outline_all
from .proposing import Proposed, Proposer, Search, Sought
from .records import Link
from .routing import build_index
from .signatures import SignatureProposer
from .votes import VoteProposer, look_for, propose


class Stages:
    """A collection overrides these, to recall what it has done before."""

    def __init__(self, pictures: Sequence[Picture], search: Search, runner: Runner) -> None:
        self.pictures, self.search, self.runner = pictures, search, runner

    def proposers(self) -> list[Proposer]:
        votes = VoteProposer(self.pictures, self.index, self.search, self.runner)
        signatures = SignatureProposer(self.pictures, self.search, self.runner)
        proposers: list[Proposer] = [votes, signatures, IdenticalProposer(self.pictures)]
        if self.search.within_image:
            proposers.append(CloneProposer(self.pictures, self.search, self.runner))
        return proposers

    def index(self, targets: Sequence[int], few: bool = False) -> Index:
        """With ``few``, so few pictures will search it that it is not worth moving."""
        return build_index(self.pictures, targets, self.runner)

    def propose(
        self, proposer: Proposer, queries: Sequence[int], targets: Sequence[int]
    ) -> Iterable[Proposed]:
        return proposer.propose(queries, targets)

    def propose_among(self, chosen: Sequence[int]) -> Iterable[Proposed]:
        """The votes of a search that sees only these pictures."""
        index = build_index(self.pictures, chosen, self.runner)
        across = replace(self.search, within_image=False)
        return propose(self.pictures, chosen, index, across, self.runner)

    def look_for(self, sought: Sequence[Sought]) -> Iterable[Proposed]:
        found = look_for(self.pictures, sought, self.runner)
        return zip((each.picture for each in sought), found, strict=True)

    def verify(self, pairs: Sequence[Pair]) -> Iterable[list[Link]]:
        return verify(self.pictures, pairs, self.runner)

    def outline(self, tasks: Sequence[OutlineTask]) -> Iterable[Doubles]:
        return outline_all(tasks, self.runner)


MakeStages = Callable[[Sequence[Picture], Search, Runner], Stages]
