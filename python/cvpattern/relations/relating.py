"""The steps from the images of a call to their relations, in order."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from .._util.sets import Sets
from ..results.model import LEAKS, Duplicates, Findings, ImageInfo
from ..results.polygons import project
from ..runtime import Runner
from . import signatures
from .alignment import shown
from .answers import Copies, answers
from .clusters import Clusters, gather
from .keeping import best_of, content_area
from .signatures import Guess
from .subjects import Subject
from .ties import Shared, Tie

_CROWD = 3  # copies, which may fill a list of neighbours
_LEGIBLE = 500  # features of a page, from which its copies are sure to match
_SAME_SIZE = 0.1  # share by which the sides of two pages may differ
_SMALL_PART = 1 / 8  # share of a picture, under which a part may be a thing that was put there


def relate(
    images: Sequence[ImageInfo], subjects: Sequence[Subject], found: Findings | None, runner: Runner
) -> tuple[tuple[ImageInfo, ...], tuple[Duplicates, ...]]:
    """The images with their matches and groups, and the duplicates.

    Without findings, no relation but that of duplicates is reported.
    """
    # One subject stands for exact copies. Only content decides their order, the largest first.
    first = {subject.key: subject for subject in reversed(subjects)}
    distinct = sorted(first.values(), key=lambda each: (-content_area(each), each.key))
    number = {subject.key: n for n, subject in enumerate(distinct)}
    numbers = [number[subject.key] for subject in subjects]
    sides: dict[str, set[int]] = defaultdict(set)
    for image, n in zip(images, numbers, strict=True):
        sides[image.set or ""].add(n)

    shared = Shared(found or Findings((), ()), numbers, distinct)
    pages = {
        n: image.set
        for image, n in zip(images, numbers, strict=True)
        if found and image.features >= _LEGIBLE and distinct[n].typeset
    }

    def are_other_pages(a: int, b: int) -> bool:
        """All pages of type look alike from afar, but a copy of one size would have matched."""
        searched = a in pages and b in pages and (pages[a] is None or pages[a] != pages[b])
        zoom = np.divide(distinct[a].size, distinct[b].size)
        return searched and bool(np.abs(np.log(zoom)).max() < _SAME_SIZE) and shared.nothing(a, b)

    clusters = _clusters(distinct, list(sides.values()), shared, are_other_pages, runner)
    ties = (
        _without_things([*_ties(clusters, distinct, shared), *shared.ties()], clusters)
        if found
        else []
    )

    def picture(leader: int) -> Copies:
        maps = {leader: np.eye(3)} | dict(sorted(clusters.members[leader].items()))
        best = best_of([distinct[n] for n in maps], list(maps.values()))
        return Copies(maps, list(maps)[best])

    leaders = sorted(clusters.members)
    pictures = list(runner.map("Choosing", picture, leaders, len(leaders))) if leaders else []
    return answers(images, numbers, pictures, Sets(clusters.identical), ties)


def _clusters(
    subjects: Sequence[Subject],
    sides: Sequence[set[int]],
    shared: Shared,
    differ: Callable[[int, int], bool],
    runner: Runner,
) -> Clusters:
    """Many copies find only each other, so their leaders search again without them."""
    glimpses = {n: each.glimpse for n, each in enumerate(subjects) if each.glimpse}
    clusters, linked = Clusters(), list(shared.guesses())
    while True:
        alike = signatures.guesses(glimpses, sides, runner.threads) if len(glimpses) > 1 else []
        alike = [g for g in _without_runners_up(alike, linked) if not differ(g.a, g.b)]
        fresh = [g for g in alike if (min(g.a, g.b), max(g.a, g.b)) not in clusters.compared]
        # One form or one pair of axes, filled in otherwise, makes two images look alike.
        wanted = [g for g in (*linked, *fresh) if not shared.only_marks(g.a, g.b)]
        more = gather(subjects, wanted, runner)
        clusters.absorb(more)
        if all(len(members) < _CROWD for members in more.members.values()):
            return clusters
        linked = []
        for member in (each for members in more.members.values() for each in members):
            glimpses.pop(member, None)
        for side in sides:
            side |= {n for n, members in more.members.items() if not side.isdisjoint(members)}


def _without_runners_up(alike: Iterable[Guess], linked: Iterable[Guess]) -> Iterator[Guess]:
    """All the frames of a series are alike. One that has a duplicate is likest to that."""
    links, guessed = Counter(end for each in linked for end in each[:2]), set[int]()
    for guess in alike:
        if any(links[end] < _CROWD or end not in guessed for end in guess[:2]):
            yield guess
        guessed.update(guess[:2])


def _ties(clusters: Clusters, subjects: Sequence[Subject], shared: Shared) -> Iterator[Tie]:
    for (a, b), found in sorted(clusters.compared.items()):
        if not found:
            continue
        shares = shown(subjects[a].size, subjects[b].size, found.b_from_a)
        if shared.only_marks(a, b):  # one form or one pair of axes, filled in otherwise
            continue
        there = [project(found.b_from_a, each) for each in found.changes]
        changes = found.changes, tuple(each for each in there if np.isfinite(each).all())
        yield Tie(a, b, found.relation, shares, changes)


def _without_things(ties: list[Tie], clusters: Clusters) -> list[Tie]:
    """A logo's own file is a part of each picture that bears it, but makes them no leaks."""

    def small_part(tie: Tie) -> tuple[int, int] | None:
        if tie.relation != "crop" or min(tie.shares) >= _SMALL_PART:
            return None
        return (tie.a, tie.b) if tie.shares[0] > tie.shares[1] else (tie.b, tie.a)

    scenes = Sets((t.a, t.b) for t in ties if t.relation in LEAKS and not small_part(t))
    for leader, members in clusters.members.items():
        for member in members:
            scenes.join(leader, member)
    hosts = defaultdict(set)
    for part, host in filter(None, map(small_part, ties)):
        hosts[part].add(scenes[host])
    return [
        tie._replace(relation="object")
        if (ends := small_part(tie)) and len(hosts[ends[0]]) > 1
        else tie
        for tie in ties
    ]
