"""A result in a few lines of plain text."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import get_args

from .._util.text import count, first_few, printable, shortened
from . import files
from .labels import families, hosts, image_path, pattern_name, unseen_panels
from .model import ImageInfo, Kind, Pattern, Result, Status

_PATTERNS_SHOWN = 20
_IMAGES_PER_PATTERN = 4
_PARTS_SHOWN = 3
_FILES_SHOWN = 10
_NOUNS: dict[Kind, str] = {"overlay": "overlay", "template": "template", "text": "text pattern"}


def summarise(result: Result) -> str:
    """What was found, and what could not be seen or was not looked for."""
    if result.method == "whole-image":
        return summarise_files(result)
    found = _occurrences if _has_the_query(result) else _findings
    return _text(result, found, _verdicts, _comparison, _duplicates, _blind_spots)


def summarise_files(result: Result) -> str:
    """Which files are the same, which to keep, and how to split without leaks."""
    return _text(
        result, files.on_duplicates, files.on_leaks, files.on_splitting, _unsought, _unread
    )


def _text(result: Result, *blocks: Callable[[Result], Iterator[str]]) -> str:
    return "\n\n".join(filter(None, ("\n".join(block(result)) for block in blocks)))


def _has_the_query(result: Result) -> bool:
    """Whether it is a search by example, and no verdict has removed the query's own pattern."""
    first = result.patterns[:1]
    return "query" in result.options and not any(p.rank or p.verdict == "dismissed" for p in first)


def _findings(result: Result) -> Iterator[str]:
    images = count(len(result.images), "image")
    skipped = f" ({count(len(result.skipped), 'file')} skipped)" if result.skipped else ""
    if not (standing := result._standing):
        yield f"No patterns {'left' if result.patterns else 'found'} in {images}{skipped}."
        return
    instances = [*pattern.instances for pattern in standing.values()]
    yield (
        f"Found {count(len(standing), 'pattern')} with {count(len(instances), 'instance')} "
        f"in {len({instance.image for instance in instances}):,} of {images}{skipped}."
    )
    listed = list(families(standing).items())
    if parts := len(standing) - len(listed):
        yield f"Parts of other patterns, which are listed under them: {parts:,}."
    yield ""
    for head, own in listed[:_PATTERNS_SHOWN]:
        yield _headline(head, result.patterns[head])
        yield from shortened(_places(result.patterns[head], result.images), _IMAGES_PER_PATTERN)
        lines = [f"Part: {_headline(part, result.patterns[part])}" for part in own]
        yield from shortened(lines, _PARTS_SHOWN)
    if rest := [result.patterns[head] for head, _ in listed[_PATTERNS_SHOWN:]]:
        kinds = Counter(pattern.kind for pattern in rest)
        others = [count(kinds[kind], noun) for kind, noun in _NOUNS.items() if kinds[kind]]
        among = " and ".join(filter(None, [", ".join(others[:-1]), *others[-1:]]))
        yield (
            f"... and {count(len(rest), 'more pattern')}{f', including {among}' if among else ''}"
            ". The JSON file and the report list them all."
        )


def _headline(index: int, pattern: Pattern) -> str:
    images = {instance.image for instance in pattern.instances}
    facts = [f"{count(len(pattern.instances), 'instance')} in {count(len(images), 'image')}"]
    for trait in ("mirrored", "inverted"):
        if having := sum(getattr(instance, trait) for instance in pattern.instances):
            facts.append(f"{having:,} {trait}")
    facts += filter(None, [f"score {pattern.score:,.1f}", hosts(pattern)])
    labels = ", ".join(
        each for each in (pattern.kind, pattern.verdict) if each and each != "object"
    )
    return f"{pattern_name(index)}{labels and f' ({labels})'}: {', '.join(facts)}"


def _places(pattern: Pattern, images: Sequence[ImageInfo]) -> list[str]:
    per_image = Counter(instance.image for instance in pattern.instances)
    return [
        image_path(images[index]) + (f" ({copies} times)" if copies > 1 else "")
        for index, copies in sorted(per_image.items())
    ]


def _occurrences(result: Result) -> Iterator[str]:
    """Of a search by example, whose query is the first image and each pattern's first instance."""
    query = image_path(result.images[0])
    if not result.patterns:
        yield f"No occurrence of {query} found."
        return
    (_, *found), *details = (pattern.instances for pattern in result._standing.values())
    scores = {link.instances[1]: link.score for link in result.links if link.pattern == 0}
    images = count(len({instance.image for instance in found}), "image")
    yield f"Found {count(len(found), 'occurrence')} of {query} in {images}."
    yield ""
    lines = [
        f"{rank:>2}. {image_path(result.images[each.image])} at {','.join(map(str, each.bbox))}: "
        + ", ".join([f"score {scores.get(rank, 0):,.1f}", *each._flags])
        for rank, each in enumerate(found, start=1)
    ]
    yield from shortened(lines, _PATTERNS_SHOWN, 0)
    if result.patterns[0].kind == "template":
        yield "These share only its layout, such as a frame or axes."
    if result.patterns[0].kind == "text":
        yield "These share only text."
    if places := sum(len(instances) - 1 for instances in details):
        yield f"Other parts of it, or its layout, show in {count(places, 'more place')}."


def _verdicts(result: Result) -> Iterator[str]:
    tally = Counter(pattern.verdict for pattern in result.patterns)
    if "only" in result.options:
        yield "Only the confirmed patterns are here, and the rest of their images is hidden."
    elif tally["confirmed"] or tally["dismissed"]:
        yield (
            f"Verdicts: {tally['confirmed']:,} confirmed, {tally['dismissed']:,} dismissed and "
            f"not counted above, {tally[None]:,} left to judge."
        )
    grown = [
        f"{pattern_name(index)} ({pattern.verdict}): {first_few(new, _IMAGES_PER_PATTERN)}"
        for index, pattern in enumerate(result.patterns)
        if (new := [image_path(each._image) for each in pattern.instances if each.new])
    ]
    if grown:
        yield f"New instances of {count(len(grown), 'judged pattern')}:"
        yield from shortened(grown, _FILES_SHOWN)
    if result.unplaced:
        yield f"Verdicts that fit no pattern here, and are kept: {len(result.unplaced):,}."


def _comparison(result: Result) -> Iterator[str]:
    if not (status := result.status):
        return
    tally = Counter(status.values())
    yield (
        f"{count(len(status), 'image')} set against {len(result.images) - len(status):,}: "
        + ", ".join(f"{tally[each]:,} {each}" for each in get_args(Status))
        + "."
    )
    shown = {each.image for pattern in result._standing.values() for each in pattern.instances}
    if slight := sum(each != "matched" and index in shown for index, each in status.items()):
        marks = "text, an overlay or a template, such as a watermark or axes"
        yield f"Not matched, as they share only {marks}: {slight:,}."


def _duplicates(result: Result) -> Iterator[str]:
    if result.duplicates:
        yield f"{files.duplicates_line(result)} `cvpattern duplicates` lists them."


def _unsought(result: Result) -> Iterator[str]:
    if result.method == "whole-image":
        yield (
            "Only whole images were compared. Edits, crops, overlaps and shared objects were not "
            "looked for, so there may be more leaks: the default method finds those."
        )
    elif blind := sum(not image.matchable for image in result.images):
        yield f"Too plain for more than a comparison as a whole: {count(blind, 'image')}."


def _unread(result: Result) -> Iterator[str]:
    if lost := [printable(f"{file.path}: {file.reason}") for file in result.skipped]:
        yield f"Skipped {count(len(lost), 'file')}:"
        yield from shortened(lost, _FILES_SHOWN)


def _blind_spots(result: Result) -> Iterator[str]:
    if blind := [image_path(e) for e in result.images if not (e.matchable or e.match)]:
        yield f"{count(len(blind), 'image')} had too little detail to match anything:"
        yield from shortened(blind, _FILES_SHOWN)
    if plain := [f"{image_path(e)}: {box}" for e in result.images for box in unseen_panels(e)]:
        yield f"{count(len(plain), 'panel')} had too little detail, so a reuse would be missed:"
        yield from shortened(plain, _FILES_SHOWN)
    yield from _unread(result)
    two_sets = any(image.set for image in result.images)
    if not (result.options.get("within_image", True) or two_sets or "only" in result.options):
        yield (
            "The search for repeats within one photograph or panel was off: "
            "turn it on with --within-image (within_image=True)."
        )
