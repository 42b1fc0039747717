"""The relation of two images, from a guess at the map between them and from their pixels."""

import math
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from .._util.arrays import Doubles, Flags
from ..results.model import Relation
from ..results.polygons import SQUARE, area, corners, project
from . import differences
from .alignment import Laid, Pair, View, shown
from .signatures import in_pixels
from .subjects import FRAME, Extent, Subject

# Areas in pixels, at which two images are
_ROUGH, _MEDIUM, _FINE = 40**2, 112**2, 800**2  # aligned; correlated; searched for edits
_CLOSE = 320**2  # aligned again, before a difference is believed
_COLOUR = 48**2  # compared in colour

_LEAST_CORRELATION = 0.6  # of the roughly aligned images, for a signature's guess to be followed
_KEPT = 0.895  # share of a side that a duplicate keeps
_SKEW = 0.06  # share of a side by which its frame may be turned
_WITHIN = 0.95  # share of a crop that lies in the picture
# Shares of the texture that agree,
_LINKED = 0.45  # between frames of one scene that a link joins,
_UNLINKED = 0.7  # and where nothing else speaks for them
_LEAST_TEXTURE = 0.2  # share of the frame, without which agreeing says little
_RUNS_OUT = 0.1  # share of the rim of the common part that agrees, unlike a thing's plain ground
_RETONED = 0.3  # share of the texture in the changes that agrees, if only tones may have changed
_MOST_CHANGES = 16  # outlines that are kept of an edit


class Comparison(NamedTuple):
    relation: Relation
    b_from_a: Doubles
    changes: tuple[Doubles, ...] = ()  # of an edit: outlines in the first image


def compare(a: Subject, b: Subject, b_from_a: Doubles, linked: bool) -> Comparison | None:
    """None if they are no frames of one picture or scene. A link says more than a signature."""
    if not (a.pixels and b.pixels):
        return Comparison(by_frames(a.size, b.size, b_from_a), b_from_a)
    if have_same_pixels(a, b):
        return Comparison("identical", np.eye(3))
    pair = Pair(View(a), View(b), b_from_a)
    plain = differences.is_plain(pair.a.grey) and differences.is_plain(pair.b.grey)
    pair.extents = _one_frame(pair) or (FRAME, FRAME)
    if not b_from_a[2, :2].any() and not plain:
        if not linked and pair.refine(_ROUGH) < _LEAST_CORRELATION:
            return None
        pair.refine(_MEDIUM)
    if (laid := pair.laid(_MEDIUM)) is None:
        return None
    textured, agreeing = differences.agreement(laid)
    if not plain and agreeing.sum() < _LINKED * textured.sum():
        return None
    if extents := _one_frame(pair):
        pair.extents = extents
        return _in_one_frame(pair, plain, linked)
    if not linked:
        return None if plain or not _speaks(laid) else _by_frames(pair)
    found = _by_frames(pair)
    return found if found.relation == "crop" or _runs_out(laid, agreeing) else None


def by_frames(a: tuple[int, int], b: tuple[int, int], b_from_a: Doubles) -> Relation:
    """Of two images that agree in what they both show, and are not known to be duplicates."""
    least, most = sorted(shown(a, b, b_from_a))
    return "edited" if least > _KEPT else "crop" if most > _WITHIN else "overlap"


def _by_frames(pair: Pair) -> Comparison:
    return Comparison(by_frames(pair.a.size, pair.b.size, pair.b_from_a), pair.b_from_a)


def have_same_pixels(a: Subject, b: Subject) -> bool:
    """At full size and in colour, which is read only if the working pixels are the same."""
    if not (a.size == b.size and a.pixels and b.pixels and np.array_equal(a.pixels(), b.pixels())):
        return False
    own, other = a.colours(math.inf), b.colours(math.inf)
    return own is not None and other is not None and np.array_equal(own, other)


def _one_frame(pair: Pair) -> tuple[Extent, Extent] | None:
    """The frames, or what lies within their borders, if those coincide but for a trim."""
    for own, other in product((FRAME, pair.a.content), (FRAME, pair.b.content)):
        to_own = np.linalg.inv(pair.b_from_a @ in_pixels(own, pair.a.size))
        its = project(to_own @ in_pixels(other, pair.b.size), SQUARE)
        low, high = its.min(axis=0), its.max(axis=0)
        both = np.minimum(high, 1) - np.maximum(low, 0)
        upright = abs(area(its)) > (1 - 2 * _SKEW) * (high - low).prod()
        if upright and (both > _KEPT * np.maximum(high - low, 1)).all():
            return own, other
    return None


def _in_one_frame(pair: Pair, plain: bool, linked: bool) -> Comparison | None:
    if (laid := pair.laid(_FINE)) is None:
        return None
    changed = differences.differing(laid)
    if changed.any() and not plain and laid.valid.size > 2 * _MEDIUM and pair.refine(_CLOSE):
        laid = pair.laid(_FINE) or laid
        changed = differences.differing(laid)
    if changed.any() and (plain or not _is_only_tone(pair, laid, changed)):
        if not linked and (plain or not _speaks(laid)):
            return None
        return Comparison(
            "edited", pair.b_from_a, _outlines(differences.located(laid, changed), laid)
        )
    own, other = (view.subject.colours(4 * _COLOUR) for view in (pair.a, pair.b))
    if own is None or other is None or (laid := pair.laid(_COLOUR, (own, other))) is None:
        return None if plain else Comparison("duplicate", pair.b_from_a)
    if not (changed := differences.recoloured(laid, plain)).any():
        return Comparison("duplicate", pair.b_from_a)
    return None if plain else Comparison("edited", pair.b_from_a, _outlines(changed, laid))


def _is_only_tone(pair: Pair, laid: Laid, changed: Flags) -> bool:
    """Whether the colours explain what differs in grey. That leaves the texture there as it was."""
    textured, agreeing = differences.agreement(laid)
    if agreeing[changed].sum() < _RETONED * textured[changed].sum():
        return False
    own, other = (view.subject.colours(view.grey.size) for view in (pair.a, pair.b))
    if own is None or other is None or (colour := pair.laid(_FINE, (own, other))) is None:
        return False
    retoned = differences.in_each_others_tones(laid, colour)
    return not all(differences.differing(each).any() for each in retoned)


def _speaks(laid: Laid) -> bool:
    """Whether the pixels alone show that two images are of one scene."""
    textured, agreeing = map(np.count_nonzero, differences.agreement(laid))
    return bool(agreeing > max(_UNLINKED * textured, _LEAST_TEXTURE * laid.valid.sum()))


def _runs_out(laid: Laid, agreeing: Flags) -> bool:
    valid = laid.valid.view(np.uint8)
    inner = cv2.erode(valid, np.ones((5, 5)), borderType=cv2.BORDER_CONSTANT, borderValue=(0,))
    return bool(agreeing[valid > inner].mean() > _RUNS_OUT)


def _outlines(changed: Flags, laid: Laid) -> tuple[Doubles, ...]:
    """Boxes around the largest changes. Near ones are joined, as the letters of a caption."""
    reach = 2 * (max(changed.shape) // 60) + 3
    joined = cv2.dilate(changed.view(np.uint8), np.ones((reach, reach), np.uint8))
    contours, _ = cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    boxes = sorted(map(cv2.boundingRect, contours), key=lambda box: -box[2] * box[3])
    return tuple(project(laid.to_a, corners(tuple(box))) for box in boxes[:_MOST_CHANGES])  # type: ignore[arg-type]
