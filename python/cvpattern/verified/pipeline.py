"""The stages of the default method, in order."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from .._arrays import Doubles
from ..execution import Runner
from ..methods import Findings
from ..options.verified import VerifiedOptions
from .findings import findings
from .index import Index
from .linking import Pair, by_neighbourhood, group, pairs_of, verify
from .outlines import Subject, outline_all, subjects_of
from .proposing import Search, propose
from .records import INVERTED, MIRRORED, Group, Proposals, RawLink
from .second_look import inherited, needed_spares, one_of_each_burst
from .twins import with_twins
from .views import View


def search_for(options: VerifiedOptions) -> Search:
    wanted = MIRRORED * options.mirror | INVERTED * options.negatives
    return Search(tuple(v for v in range(4) if v & wanted == v), bool(options.within_image))


class Stages:
    """The costly steps. A collection overrides them, to recall what it has done before."""

    def __init__(self, views: Sequence[View], search: Search, runner: Runner) -> None:
        self.views, self.search, self.runner = views, search, runner

    def index(self, targets: Sequence[int]) -> Index:
        return Index.build(self.views, targets, self.runner)

    def propose(
        self, queries: Sequence[int], targets: Sequence[int]
    ) -> Iterable[tuple[int, Proposals]]:
        # The index's shards may lie on a cluster; their answers are pruned here.
        return propose(self.views, queries, self.index(targets), self.search, self.runner.local)

    def verify(self, pairs: Sequence[Pair]) -> Iterable[list[RawLink]]:
        return verify(self.views, pairs, self.runner)

    def outline(self, subjects: Sequence[Subject]) -> Iterable[Doubles]:
        return outline_all(subjects, self.runner)


def run(
    views: Sequence[View],
    split: int | None,
    options: VerifiedOptions,
    runner: Runner,
    make_stages: Callable[[Sequence[View], Search, Runner], Stages] = Stages,
) -> Findings:
    """With ``split``, the views before it are searched against those from it on, and no others."""
    numbers = sorted(range(len(views)), key=lambda number: views[number].digest)
    views = [views[number] for number in numbers]
    stages = make_stages(views, search_for(options), runner)
    everything = range(len(views))
    sets: list[tuple[Sequence[int], Sequence[int]]] = [(everything, everything)]
    if split is not None:
        first = [image for image in everything if numbers[image] < split]
        second = [image for image in everything if numbers[image] >= split]
        sets = [(first, second), (second, first)]
    proposed = [found for queries, targets in sets for found in stages.propose(queries, targets)]
    first_set = None if split is None else set(sets[0][0])
    groups = with_twins(views, _find_groups(stages, proposed, first_set), first_set)
    subjects = [subject for each in groups for subject in subjects_of(views, each)]
    return findings(views, numbers, groups, stages.outline(subjects))


def _find_groups(
    stages: Stages, proposed: Sequence[tuple[int, Proposals]], first_set: set[int] | None
) -> list[Group]:
    """Links and groups, in rounds: each grouping shows what else is worth verifying."""
    views, runner = stages.views, stages.runner
    links: list[RawLink] = []
    groups: list[Group] = []

    def add(chosen: Iterable[tuple[int, Proposals]]) -> None:
        pairs = [
            (a, b, proposals)
            for a, b, proposals in by_neighbourhood(pairs_of(chosen))
            if first_set is None or (a in first_set) != (b in first_set)
        ]
        if more := [link for found in stages.verify(pairs) for link in found]:
            links.extend(more)
            groups[:] = group(views, links, runner.threads)

    add((image, p[p["spare"] == 0]) for image, p in proposed)
    spares = [(image, p[p["spare"] != 0]) for image, p in proposed]
    across_bursts: Iterable[tuple[int, Proposals]] = ()
    if len(shots := one_of_each_burst(groups)) > 1:
        index = Index.build(views, shots, runner)
        across_bursts = propose(
            views, shots, index, replace(stages.search, within_image=False), runner.local
        )
    add([*needed_spares(views, groups, spares), *across_bursts])
    add(inherited(views, groups))
    return groups
