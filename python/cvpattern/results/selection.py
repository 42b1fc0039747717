"""Results with some of their patterns, or with those in another order."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .._util.arrays import Doubles
from ..reading.hiding import from_stencil, to_stencil, untouched
from .crops import filled, fitted
from .model import ImageInfo, Link, Pattern, Result

_STENCIL_SIDE = 4096


def reordered(
    patterns: Sequence[Pattern], links: Sequence[Link], order: Sequence[int]
) -> tuple[tuple[Pattern, ...], tuple[Link, ...]]:
    """The patterns whose indices are in ``order``, and their links, with indices to match."""
    number = {old: new for new, old in enumerate(order)}

    def hosts(pattern: Pattern) -> tuple[int, ...]:
        return tuple(sorted(number[host] for host in pattern.inside if host in number))

    return (
        tuple(replace(patterns[old], inside=hosts(patterns[old])) for old in order),
        tuple(
            replace(link, pattern=number[link.pattern]) for link in links if link.pattern in number
        ),
    )


def confirmed(result: Result) -> Result:
    """See :meth:`Result.confirmed`."""
    order = [index for index, each in enumerate(result.patterns) if each.verdict == "confirmed"]
    if not order:
        raise ValueError(
            "no pattern is confirmed: confirm some in the report, save its verdicts, and give "
            "that file with --verdicts (verdicts=)"
        )
    patterns, links = reordered(result.patterns, result.links, order)
    outlines: dict[int, list[Doubles]] = {}
    for instance in (each for pattern in patterns for each in pattern.instances):
        outlines.setdefault(instance.image, []).append(instance.polygon)
    number = {old: new for new, old in enumerate(sorted(outlines))}

    def renumbered(pattern: Pattern) -> Pattern:
        instances = tuple(replace(each, image=number[each.image]) for each in pattern.instances)
        return replace(pattern, instances=instances, absent=())

    return Result(
        images=tuple(_masked(result.images[index], outlines[index]) for index in number),
        patterns=tuple(map(renumbered, patterns)),
        links=links,
        method=result.method,
        options={**result.options, "only": "confirmed"},
    )


def _masked(image: ImageInfo, outlines: Sequence[Doubles]) -> ImageInfo:
    """``image`` with a mask that also hides all outside ``outlines``, and without partners."""
    full_size = image.width, image.height
    size = fitted(full_size, _STENCIL_SIDE)
    shown = np.zeros(size[::-1], np.uint8)
    for outline in outlines:
        shown |= filled((outline + 0.5) * np.divide(size, full_size) - 0.5, size)
    if image.mask:
        shown &= untouched(from_stencil(image.mask), full_size, size)
    return replace(image, mask=to_stencil(shown), unseen=(), match=None, group=None)
