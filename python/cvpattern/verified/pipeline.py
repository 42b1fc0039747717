"""The stages of the default method, in order."""

from collections.abc import Iterable, Sequence
from itertools import filterfalse

from ..features.pictures import Picture, flattened
from ..options.verified import VerifiedOptions
from ..results.model import Findings
from ..runtime import Runner
from .blocks import of_whole_blocks
from .findings import findings
from .grouping import Grouping
from .kinds import kind_of
from .linking import Pair, by_neighbourhood, pairs_of
from .outlines import tasks_of
from .proposing import Proposed, Search
from .records import Link, Pattern
from .scenes import Scenes, in_two_waves
from .second_look import (
    inherited,
    missing_instances,
    needed_spares,
    one_of_each_series,
    whole_pages,
)
from .sides import Sides
from .stages import MakeStages, Stages


def run(
    images: Sequence[Picture],
    split: int | None,
    options: VerifiedOptions,
    runner: Runner,
    make_stages: MakeStages = Stages,
) -> Findings:
    """With ``split``, the images before it are searched against the rest, and no others."""
    pictures, numbers = flattened(images)
    stages = make_stages(pictures, Search.of(options), runner)
    everything = range(len(pictures))
    if split is None:
        sides = None
        proposed = [
            p for e in stages.proposers() for p in stages.propose(e, everything, everything)
        ]
    else:
        first = [picture for picture in everything if numbers[picture] < split]
        second = [picture for picture in everything if numbers[picture] >= split]
        sides = Sides(stages, first, second)
        proposed = sides.proposed()
    patterns = _find_patterns(stages, numbers, proposed, sides)
    tasks = [*tasks_of(pictures, pattern) for pattern in patterns]
    return findings(pictures, numbers, patterns, stages.outline(tasks))


def _find_patterns(
    stages: Stages, images: Sequence[int], proposed: Sequence[Proposed], sides: Sides | None
) -> list[Pattern]:
    """Links and groups, in rounds: each grouping shows what else is worth verifying."""
    pictures = stages.pictures
    grouping = Grouping(pictures, images, stages.runner)
    patterns: list[Pattern] = []

    def pairs_in(chosen: Iterable[Proposed]) -> list[Pair]:
        return [
            (a, b, proposals)
            for a, b, proposals in pairs_of(chosen)
            if sides is None or (a in sides.first) != (b in sides.first)
        ]

    def verified(pairs: Iterable[Pair]) -> list[Link]:
        found = stages.verify(by_neighbourhood(list(pairs)))
        return [*of_whole_blocks(pictures, each) for each in found]

    def add(more: Sequence[Link]) -> None:
        if more:
            patterns.clear()  # first, so that those that change are freed
            patterns[:] = grouping.add(more)

    first, rest = in_two_waves(pairs_in((picture, p[p["spare"] == 0]) for picture, p in proposed))
    scenes = Scenes(pictures, found := verified(first))

    def news(pairs: Iterable[Pair]) -> list[Link]:
        return list(filterfalse(scenes.imply, verified(filterfalse(scenes.explain, pairs))))

    add(found + news([*rest, *pairs_in(scenes.moved(stages.runner))]))
    spares = [(picture, p[p["spare"] != 0]) for picture, p in proposed]
    chosen = one_of_each_series(patterns)
    across_series = stages.propose_among(chosen) if len(chosen) > 1 else ()
    missing = stages.look_for(missing_instances(pictures, patterns, proposed))
    add(news(pairs_in([*needed_spares(pictures, patterns, spares), *across_series, *missing])))
    while sides and (behind := sides.behind_crowds(patterns)):
        add(news(pairs_in(behind)))
    add(news(pairs_in(inherited(patterns))))
    pages = verified(pairs_in(whole_pages(pictures, images, patterns)))
    add([link for link in pages if kind_of(pictures, link) == "object"])
    return patterns
