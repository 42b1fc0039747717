"""What a result says of whole files: which are the same, which to keep, and which leak."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import get_args

from .._util.text import count, shortened
from .labels import image_path
from .model import COPIES, LEAKS, Duplicates, Relation, Result

_GROUPS_SHOWN, _COPIES_SHOWN, _LEAKS_SHOWN = 10, 4, 10
_RELATIONS: tuple[Relation, ...] = get_args(Relation)


def spare(result: Result) -> set[int]:
    """The images of which a better or equal copy is kept."""
    return {n for each in result.duplicates for n in each.images if n != each.keep}


def own_duplicates(result: Result) -> list[Duplicates]:
    """Without those that lie wholly in the set that the inputs were set against."""
    return [e for e in result.duplicates if any(result.images[n].set != "b" for n in e.images)]


def leaks(result: Result) -> list[int]:
    """The images whose match is a leak, the closest first.

    With ``against``, those of the first set. Without, those that are not simply duplicates.
    """
    ranked = [
        (_RELATIONS.index(match.relation), n)
        for n, image in enumerate(result.images)
        if (match := image.match) and match.relation in LEAKS and image.set != "b"
        if image.set or match.relation not in COPIES
    ]
    return [n for _, n in sorted(ranked)]


def groups(result: Result) -> list[list[int]]:
    """Those that hold more than one file."""
    members = defaultdict(list)
    for n, image in enumerate(result.images):
        if image.group is not None:
            members[image.group].append(n)
    return [own for own in members.values() if len({result.images[n].path for n in own}) > 1]


def duplicates_line(result: Result) -> str:
    files = {result.images[n].path for n in spare(result)}
    kept = {result.images[each.keep].path for each in result.duplicates}
    return (
        f"{count(len(kept), 'group')} of duplicates among {count(len(result.images), 'image')}: "
        f"keep one file of each, and {len(files):,} {'is' if len(files) == 1 else 'are'} spare."
    )


def on_duplicates(result: Result) -> Iterator[str]:
    if not result.duplicates:
        yield f"No duplicates among {count(len(result.images), 'image')}."
        return
    yield duplicates_line(result)
    files = {result.images[each.keep].path: each for each in reversed(result.duplicates)}
    listed = sorted(files.values(), key=lambda each: (-len(each.images), each.images))
    for each in listed[:_GROUPS_SHOWN]:
        best, *rest = (result.images[n] for n in sorted(each.images, key=lambda n: n != each.keep))
        yield f"Keep {image_path(best, page=False)} ({best.width} × {best.height}), not"
        lines = [
            f"{image_path(image, page=False)} ("
            + (
                "the same bytes)"
                if image.digest == best.digest
                else f"{image.width} × {image.height})"
            )
            for image in rest
        ]
        yield from shortened(lines, _COPIES_SHOWN)
    if more := len(listed[_GROUPS_SHOWN:]):
        yield f"... and {count(more, 'more group')}. The table and the report list them all."


def on_leaks(result: Result) -> Iterator[str]:
    found = [(image, image.match) for n in leaks(result) if (image := result.images[n]).match]
    tally = Counter(match.relation for _, match in found)
    kinds = ", ".join(f"{number:,} {relation}" for relation, number in tally.items())
    if own := sum(image.set == "a" for image in result.images):
        others = count(len(result.images) - own, "image")
        yield (
            f"Leaks: {len(found):,} of {count(own, 'image')} against {others}"
            + (f" ({kinds}):" if found else ".")
        )
    elif found:
        yield f"No duplicates, but of the same picture or scene ({kinds}):"
    lines = [
        f"{image_path(image)}: {match.relation}, {match.overlap:.0%} of it in "
        + image_path(result.images[match.image])
        for image, match in found
    ]
    yield from shortened(lines, _LEAKS_SHOWN)
    slight = sum(e.match.relation not in LEAKS for e in result.images if e.match and e.set != "b")
    if slight:
        yield f"Sharing only an object or a mark, which is no leak: {count(slight, 'image')}."


def on_splitting(result: Result) -> Iterator[str]:
    if not (together := groups(result)):
        yield "No two files need to stay on one side of a split."
        return
    yield (
        f"To split without leaks, keep each group on one side: {count(len(together), 'group')} "
        f"with {count(sum(map(len, together)), 'image')}, the largest with "
        f"{max(map(len, together)):,}. Every other file stands alone."
    )
