"""The stages of the default method, in order."""

from collections.abc import Sequence

from ..execution import Runner
from ..methods import Findings
from ..options import VerifiedOptions
from .findings import findings
from .index import Index
from .linking import group, verify
from .outlines import outline_all, subjects_of
from .proposing import Search, propose
from .records import INVERTED, MIRRORED, Proposals, RawLink
from .second_look import needed_spares
from .views import View


def search_for(options: VerifiedOptions) -> Search:
    wanted = MIRRORED * options.mirror | INVERTED * options.negatives
    return Search(tuple(v for v in range(4) if v & wanted == v), bool(options.within_image))


def run(
    views: Sequence[View], split: int | None, options: VerifiedOptions, runner: Runner
) -> Findings:
    """With ``split``, the views before it are searched against those from it on, and no others."""
    numbers = sorted(range(len(views)), key=lambda number: views[number].digest)
    views = [views[number] for number in numbers]
    everything = range(len(views))
    if split is None:
        sets = [(everything, everything)]
    else:
        first = [image for image in everything if numbers[image] < split]
        second = [image for image in everything if numbers[image] >= split]
        sets = [(first, second), (second, first)]
    proposed = [
        found
        for queries, targets in sets
        for found in propose(
            views, queries, Index.build(views, targets, runner), search_for(options), runner
        )
    ]
    links = find_links(views, proposed, [], runner)
    groups = group(views, links, runner.threads)
    subjects = [subject for each in groups for subject in subjects_of(views, each)]
    return findings(views, numbers, groups, outline_all(subjects, runner))


def find_links(
    views: Sequence[View],
    proposed: Sequence[tuple[int, Proposals]],
    known: Sequence[RawLink],
    runner: Runner,
) -> list[RawLink]:
    """The links that ``proposed`` adds to the ``known`` ones."""
    links = verify(views, ((image, p[p["spare"] == 0]) for image, p in proposed), runner)
    groups = group(views, [*known, *links], runner.threads)
    spares = [(image, p[p["spare"] != 0]) for image, p in proposed]
    return links + verify(views, needed_spares(views, groups, spares), runner)
