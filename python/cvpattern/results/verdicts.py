"""Reading a verdicts file, and finding the patterns that its verdicts are about.

A report loads such files with no Python at hand, so ``report/static/verdicts.js`` follows the same
steps. A test holds the two together.
"""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from .._util.files import PathLike
from ..reading import UnreadableImageError
from .documents import reading
from .judgements import FORMAT, VERSION, Judgement, Site, VerdictsRecord
from .labels import file_name
from .model import ImageInfo, Instance, Pattern, Result
from .polygons import overlap
from .selection import reordered

MIN_OVERLAP = 0.5  # intersection over union, from which two outlines are of one instance


def read_verdicts(path: PathLike | None) -> tuple[Judgement, ...] | None:
    """The entries of a verdicts file; None without one."""
    if path is None:
        return None
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"verdicts must be the path of a verdicts file, not {type(path).__name__}")
    with reading(path, "verdicts file", (FORMAT, VERSION)) as document:
        return msgspec.convert(document, VerdictsRecord, strict=False).verdicts


def identity(image: ImageInfo) -> str:
    """The digest by which verdicts know an image. Without any content, its name stands in."""
    if image.digest:
        return image.digest
    if image.source:
        with suppress(UnreadableImageError):
            return image.source.content_digest().hex()
    facts = file_name(image), int(image.width), int(image.height), int(image.features)
    return hashlib.sha256(ascii(facts).encode()).hexdigest()


@dataclass(frozen=True)
class _Fit:
    """How one judgement lies on one pattern."""

    judgement: int
    pattern: int
    instances: dict[int, int]  # by the index of their site
    quality: float  # the sum of their overlaps


class _Finder:
    """The instances of some patterns, by the content of their images."""

    def __init__(self, images: Sequence[ImageInfo], patterns: Sequence[Pattern]) -> None:
        self._patterns = patterns
        keys = [(identity(image), image.page or 1) for image in images]
        self._names = [file_name(image) for image in images]
        self._within: dict[tuple[str, int], list[tuple[int, int, Instance]]] = {k: [] for k in keys}
        for p, pattern in enumerate(patterns):
            for i, instance in enumerate(pattern.instances):
                self._within[keys[instance.image]].append((p, i, instance))
        self._boxes = {
            key: np.reshape([(e.polygon.min(0), e.polygon.max(0)) for *_, e in held], (-1, 2, 2))
            for key, held in self._within.items()
        }

    def fits(self, number: int, judgement: Judgement) -> Iterator[_Fit]:
        """The patterns that a judgement is about. Each of its sites goes to one at most."""
        sites = judgement.instances
        pairs = defaultdict(list)
        for s, site in enumerate(sites):
            for p, i, share, renamed in self._at(site):
                pairs[p].append((-share, renamed, s, i))
        present = sum(_key(site) in self._within for site in sites)
        taken: set[int] = set()

        def fit(p: int) -> _Fit:
            instances: dict[int, int] = {}
            paired, quality = set(), 0.0
            for share, _, s, i in sorted(pairs[p]):
                if s not in taken and s not in instances and i not in paired:
                    instances[s] = i
                    paired.add(i)
                    quality -= share
            return _Fit(number, p, instances, round(quality, 2))

        for p in sorted(pairs, key=lambda p: (-fit(p).quality, p)):
            found = fit(p)
            # A finding is a repeat, so one shared instance does not make it the same finding.
            half = min(present, len(self._patterns[p].instances)) / 2
            if len(found.instances) >= max(min(2, len(sites)), half):
                taken.update(found.instances)
                yield found

    def _at(self, site: Site) -> Iterator[tuple[int, int, float, bool]]:
        if (key := _key(site)) not in self._within:
            return
        outline, boxes = np.array(site.polygon), self._boxes[key]
        near = (boxes[:, 0] <= outline.max(0) + 1) & (boxes[:, 1] >= outline.min(0) - 1)
        shares: dict[bytes, float] = {}  # identical files have the same outlines, many times over
        for index in np.flatnonzero(near.all(axis=1)):
            p, i, instance = self._within[key][index]
            if (shape := instance.polygon.tobytes()) not in shares:
                shares[shape] = round(overlap(outline, instance.polygon), 2)
            if shares[shape] >= MIN_OVERLAP:
                yield p, i, shares[shape], site.name != self._names[instance.image]


def _key(site: Site) -> tuple[str, int]:
    return site.digest.lower(), site.page or 1


def _deciding(fits: list[_Fit], judgements: Sequence[Judgement]) -> list[_Fit]:
    """Of the fits to one pattern, the best and those that add instances. None if they disagree."""
    chosen, covered = [], set[int]()
    for fit in sorted(fits, key=lambda fit: (fit.quality, fit.judgement), reverse=True):
        if not covered.issuperset(fit.instances.values()):
            chosen.append(fit)
            covered.update(fit.instances.values())
    verdicts = {judgements[fit.judgement].verdict for fit in chosen}
    return [] if verdicts >= {"confirmed", "dismissed"} else chosen


def judged(result: Result, judgements: Sequence[Judgement] | None) -> Result:
    """``result`` with these verdicts in place of any that it had. See :meth:`Result.judged`."""
    if judgements is None:
        return result
    finder, fits = _Finder(result.images, result.patterns), defaultdict(list)
    for number, judgement in enumerate(judgements):
        for fit in finder.fits(number, judgement):
            fits[fit.pattern].append(fit)
    deciding = [_deciding(fits[index], judgements) for index in range(len(result.patterns))]

    left = [dict(enumerate(judgement.instances)) for judgement in judgements]
    for fit in (fit for chosen in deciding for fit in chosen):
        for site in fit.instances:
            del left[fit.judgement][site]
    unplaced = [
        e for e, rest in zip(judgements, left, strict=True) if len(rest) == len(e.instances)
    ]

    patterns = []
    for index, (pattern, chosen) in enumerate(zip(result.patterns, deciding, strict=True)):
        absent = tuple(site for fit in chosen for site in left[fit.judgement].values())
        for fit in chosen:
            left[fit.judgement] = {}
        rank = index if pattern.rank is None else pattern.rank
        patterns.append(replace(_marked(pattern, chosen, judgements), absent=absent, rank=rank))
    order = sorted(
        range(len(patterns)), key=lambda p: (patterns[p].verdict == "dismissed", patterns[p].rank)
    )
    ordered, links = reordered(patterns, result.links, order)
    return replace(result, patterns=ordered, links=links, unplaced=tuple(unplaced))


def _marked(pattern: Pattern, fits: list[_Fit], judgements: Sequence[Judgement]) -> Pattern:
    verdicts = [fit for fit in fits if judgements[fit.judgement].verdict]
    seen = {index for fit in verdicts for index in fit.instances.values()}
    notes = dict.fromkeys(judgements[fit.judgement].note for fit in fits)
    return replace(
        pattern,
        verdict=judgements[verdicts[0].judgement].verdict if verdicts else None,
        note="\n".join(filter(None, notes)),
        instances=tuple(
            replace(instance, new=bool(verdicts) and index not in seen)
            for index, instance in enumerate(pattern.instances)
        ),
    )
