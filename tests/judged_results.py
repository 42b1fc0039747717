"""Results and verdicts in shorthand, and the cases that Python and the report must place alike.

An instance is a letter for its image and a key of PLACES: "a0". The image "A" is a copy of "a".
"""

import hashlib
import json
from pathlib import Path

import numpy as np

from cvpattern import ImageInfo, Instance, Pattern, Result
from cvpattern.results.verdicts import identity
from scenes import box

PLACES = {
    "0": box(0, 0, 100, 100),
    "1": box(200, 0, 100, 100),
    "2": box(400, 0, 100, 100),
    "~": box(6, 4, 104, 92),  # about where 0 is
    "/": box(0, 0, 100, 70),  # most of 0
    ".": box(10, 10, 50, 50),  # a detail of 0
}
# The patterns, the verdicts, and for each pattern its verdict, +new images, -absent and (note).
CASES = {
    "another outline": (["a~ b~", "a1 b1"], [("confirmed", "a0 b0")], ["confirmed", "None"]),
    "gained": (["c1 a0 b0 d0"], [("dismissed", "a0 b0")], ["dismissed +cd"]),
    "lost": (["a0 b0"], [("dismissed", "a0 b0 x0 y0 z0")], ["dismissed -3"]),
    "another place": (["a1 b1"], [("dismissed", "a0 b0")], ["None", "1 unplaced"]),
    "another partner": (["a0 c0"], [("dismissed", "a0 b0")], ["None", "1 unplaced"]),
    "a copy of the file": (["a0 A0"], [("dismissed", "a0 b0")], ["None", "1 unplaced"]),
    "which copy is new": (["A0 a0 b0"], [("confirmed", "a0 b0")], ["confirmed +A"]),
    "within one image": (["a0 a1", "a2 b2"], [("confirmed", "a1 a0")], ["confirmed", "None"]),
    "a detail is not the whole": (["a0 b0"], [("dismissed", "a. b.")], ["None", "1 unplaced"]),
    "the part, not its host": (["a0 b0", "a/ b/"], [("dismissed", "a/ b/")], ["None", "dismissed"]),
    "the host, not its part": (["a0 b0", "a/ b/"], [("dismissed", "a0 b0")], ["dismissed", "None"]),
    "split": (["a0 b0", "c0 d0"], [("confirmed", "a0 b0 c0 d0 x0")], ["confirmed -1", "confirmed"]),
    "merged": (
        ["a0 b0 c0 d0"],
        [("confirmed", "a0 b0", "one"), ("confirmed", "c0 d0", "two")],
        ["confirmed (two\none)"],
    ),
    "merged against each other": (
        ["a0 b0 c0 d0"],
        [("confirmed", "a0 b0"), ("dismissed", "c0 d0")],
        ["None", "2 unplaced"],
    ),
    "the later of two": (
        ["a0 b0"],
        [("dismissed", "a0 b0"), ("confirmed", "a0 b0")],
        ["confirmed", "1 unplaced"],
    ),
    "a few strays": (
        ["a0 b0 c0 d0 e0", "c1 d1 e1"],
        [("dismissed", "a0 b0 c1 d1 e1")],
        ["None", "dismissed -2"],
    ),
    "only a note": (["a0 b0 c0"], [(None, "a0 b0", "ask")], ["None (ask)"]),
}


def digest(letter):
    return hashlib.sha256(letter.lower().encode()).hexdigest()


def sketch(patterns):
    letters = sorted({word[0] for pattern in patterns for word in pattern.split()})
    images = tuple(
        ImageInfo(path=f"{each}.png", width=600, height=200, features=99, digest=digest(each))
        for each in letters
    )

    def instance(letter, place):
        return Instance(image=letters.index(letter), polygon=PLACES[place], points=np.empty((0, 2)))

    found = (tuple(instance(*word) for word in pattern.split()) for pattern in patterns)
    return Result(
        images=images, patterns=tuple(Pattern(score=9, instances=each) for each in found), links=()
    )


def entry(result, index, verdict, note=""):
    """Of a verdicts file, for one pattern of any result."""
    sites = [
        {"digest": identity(result.images[each.image]), "polygon": each.polygon.tolist()}
        for each in result.patterns[index].instances
    ]
    return {"verdict": verdict, "note": note, "instances": sites}


def _spelt_out(verdict, instances, note=""):
    sites = [
        {"digest": digest(letter), "name": f"{letter}.png", "polygon": PLACES[place].tolist()}
        for letter, place in instances.split()
    ]
    return {"verdict": verdict, "note": note, "instances": sites}


def verdicts_text(verdicts):
    entries = [each if isinstance(each, dict) else _spelt_out(*each) for each in verdicts]
    document = {"format": "cvpattern-verdicts", "version": 1, "verdicts": entries}
    return json.dumps(document, ensure_ascii=False)


def write_verdicts(verdicts, path=Path("review.json")):
    path.write_text(verdicts_text(verdicts), encoding="utf-8")
    return path


def in_short(decisions, unplaced):
    """As in CASES, from each pattern's verdict, new images, number of absent instances and note."""
    lines = [
        f"{verdict}{new and f' +{new}'}{f' -{absent}' if absent else ''}{note and f' ({note})'}"
        for verdict, new, absent, note in decisions
    ]
    return lines + [f"{unplaced} unplaced"] * bool(unplaced)


def outcome(result):
    decisions = [
        (
            pattern.verdict,
            "".join(result.images[each.image].path[0] for each in pattern.instances if each.new),
            len(pattern.absent),
            pattern.note,
        )
        for pattern in sorted(result.patterns, key=lambda pattern: pattern.rank)
    ]
    return in_short(decisions, len(result.unplaced))
