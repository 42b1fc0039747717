"""Further proposals, which only a first grouping shows to be worth verifying."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from ..features.pictures import Picture
from . import regions
from .proposing import Proposed, Sought, proposal_for
from .records import Pattern, Proposals

_TRIES = 4  # for each pair of patterns, or of a pattern and an image
_SAME_FRAME = 0.85  # share of their frames that two scans of a page have in common
_HINT = 6  # votes for a pattern, from which a picture is searched for it
_WITNESSES = 3  # instances that it is then matched with
_SERIES = 6  # near duplicates that fill most of a feature's list of neighbours


class _Whereabouts:
    """Which patterns cover a point."""

    def __init__(self, pictures: Sequence[Picture], patterns: Sequence[Pattern]) -> None:
        self._pictures = pictures
        self._instances: dict[int, list[tuple[int, bytes]]] = defaultdict(list)
        for number, pattern in enumerate(patterns):
            for each in pattern.instances:
                mask = regions.as_mask(each.region, pictures[each.picture].size)
                self._instances[each.picture].append((number, np.packbits(mask).tobytes()))

    def __call__(self, picture: int, point: tuple[float, float]) -> set[int]:
        byte, bit = divmod(regions.cell_at(*point, self._pictures[picture].size), 8)
        return {
            number
            for number, bits in self._instances[picture]
            if 0 <= byte < len(bits) and bits[byte] << bit & 128
        }


def needed_spares(
    pictures: Sequence[Picture],
    patterns: Sequence[Pattern],
    spares: Sequence[tuple[int, Proposals]],
) -> Iterator[tuple[int, Proposals]]:
    """The spare proposals whose ends no pattern joins yet, a few for each gap."""
    patterns_at = _Whereabouts(pictures, patterns)
    tried: Counter[tuple[int, int]] = Counter()
    rows = [
        (-support, image, row, other, anchor, proposals)
        for image, proposals in spares
        for row, (other, _, support, _, _, anchor, *_) in enumerate(proposals.tolist())
    ]
    for _, image, row, other, (here, there), proposals in sorted(rows, key=lambda row: row[:3]):
        own, others = patterns_at(image, here), patterns_at(other, there)
        if own & others:
            continue
        first, second = sorted([min(own, default=~image), min(others, default=~other)])
        tried[first, second] += 1
        if tried[first, second] <= _TRIES:
            yield image, proposals[row : row + 1]


def missing_instances(
    pictures: Sequence[Picture], patterns: Sequence[Pattern], proposed: Sequence[Proposed]
) -> list[Sought]:
    """Where a picture hints at an object that it has no instance of, the instances to look with.

    A small or worn instance spreads its few votes over all the known ones, so they are added up.
    """
    patterns_at = _Whereabouts(pictures, patterns)
    shown = [{each.picture for each in pattern.instances} for pattern in patterns]
    hints: dict[int, dict[int, Counter[int]]] = defaultdict(lambda: defaultdict(Counter))
    for picture, proposals in proposed:
        for other, _, support, _, _, (here, there), *_ in proposals.tolist():
            for known, at, lacking in ((picture, here, other), (other, there, picture)):
                for number in patterns_at(known, at):
                    if lacking not in shown[number] and patterns[number].kind == "object":
                        hints[lacking][number][known] += support
    sought = []
    for picture, hinted in hints.items():
        number = max(hinted, key=lambda n: hinted[n].total())
        if hinted[number].total() >= _HINT and not pictures[picture].placing.typeset:
            known = sorted(patterns[number].instances, key=lambda e: -hinted[number][e.picture])
            sought += [Sought(each.picture, each.region, picture) for each in known[:_WITNESSES]]
    return sought


def _copies(pattern: Pattern) -> set[int]:
    """The instances that are whole copies or crops of another."""
    return {end for used in pattern.links if used.link.whole for end in (used.a, used.b)}


def one_of_each_series(patterns: Sequence[Pattern]) -> list[int]:
    """An image of each large set of near duplicates.

    The features of such an image find only its own duplicates, so what two series have in common
    shows only in a search among these.
    """
    series = [
        (pattern, copies) for pattern in patterns if len(copies := _copies(pattern)) >= _SERIES
    ]
    return sorted({pattern.instances[min(copies)].picture for pattern, copies in series})


def inherited(patterns: Sequence[Pattern]) -> Iterator[tuple[int, Proposals]]:
    """What lies in one copy of a picture lies in the others, though they may not have found it."""
    siblings = {
        instance.picture: (instance, family)
        for pattern in patterns
        for family in [[pattern.instances[number] for number in sorted(_copies(pattern))]]
        for instance in family
    }
    for pattern in patterns:
        reached = {instance.picture for instance in pattern.instances}
        links = [used.link for used in pattern.links if not used.link.whole]
        for link in (end for each in links for end in (each, each.reversed())):
            own, family = siblings.get(link.a, (None, []))
            if own is None or reached.issuperset(instance.picture for instance in family):
                continue
            for sibling in family:
                if sibling.picture in reached:
                    continue
                reached.add(sibling.picture)
                to_sibling = sibling.from_first @ np.linalg.inv(own.from_first)
                proposal = proposal_for(
                    link.b,
                    link.variant ^ own.variant ^ sibling.variant,
                    link.b_from_a @ np.linalg.inv(to_sibling),
                    regions.mapped(link.matches[:, :2], to_sibling),
                )
                yield sibling.picture, proposal


def whole_pages(
    pictures: Sequence[Picture], images: Sequence[int], patterns: Sequence[Pattern]
) -> Iterator[tuple[int, Proposals]]:
    """Two pages with one picture in the same place may be duplicates that have little else."""
    page_of = {images[n]: n for n, each in enumerate(pictures) if each.placing.part is None}
    tried = set()
    for link in (used.link for each in patterns if each.kind == "object" for used in each.links):
        a, b = pictures[link.a], pictures[link.b]
        one, other = page_of[images[link.a]], page_of[images[link.b]]
        if one == other or (one, other) in tried or not (a.placing.part and b.placing.part):
            continue
        in_images = b.to_image @ link.b_from_a @ np.linalg.inv(a.to_image)
        to_other = np.linalg.inv(pictures[other].to_image) @ in_images @ pictures[one].to_image
        own, frame = regions.frame(pictures[one].size), regions.frame(pictures[other].size)
        if regions.overlap(frame, regions.mapped(own, to_other)) > _SAME_FRAME:
            tried |= {(one, other), (other, one)}
            near = regions.mapped(
                a.in_image(link.matches[:, :2]), np.linalg.inv(pictures[one].to_image)
            )
            yield one, proposal_for(other, link.variant, to_other, near, dense=True)
