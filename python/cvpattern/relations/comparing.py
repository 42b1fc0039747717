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
from .alignment import Laid, Pair, View, inverse, shown
from .signatures import in_pixels
from .subjects import FRAME, SWATCH_AREA, Extent, Subject

# Areas in pixels, at which two images are
_ROUGH, _MEDIUM, _FINE = 40**2, 112**2, 800**2  # aligned; correlated; searched for edits
_LINES, _PRINT = 260**2, 2000**2  # the last two for documents: their lines show, and 6-point digits
_THUMBNAIL = 48**2  # too small to be sure of a link
_COLOUR = 48**2  # compared in colour
_COARSER = 2.5**2  # than that search, they are aligned again before a difference is believed

_LEAST_CORRELATION = 0.6  # of the roughly aligned images, for a signature's guess to be followed
_KEPT, _ROUGHLY_KEPT = 0.895, 0.87  # share of a side that a duplicate keeps; at the rough size
_SKEW = 0.06  # share of a side by which its frame may be turned
_WITHIN = 0.95  # share of a crop that lies in the picture
_ONE_SCENE, _CLOSELY = 0.45, 0.85  # shares of the texture that agree: between frames; copies
# Shares of a frame that differ, from which no closer look is needed: in any way, or in texture.
_MUCH, _GROSS = 0.05, 0.015
_RUNS_OUT = 0.1  # share of the rim of the common part that counts as some of it
_OTHER_RIM = 0.5  # share of the texture along it that differs in other surroundings
_RETONED = 0.3  # share of the texture in the changes that agrees, if only tones may have changed
# The same at the medium size, whose patches reach further beyond a change, and at that of lines.
_REPLACED, _REPLACED_CLOSER = 0.8, 0.6
_MOST_CHANGES = 16  # outlines that are kept of an edit


class Comparison(NamedTuple):
    relation: Relation
    b_from_a: Doubles
    changes: tuple[Doubles, ...] = ()  # of an edit: outlines in the first image


class _Look(NamedTuple):
    """Two images laid on one another, where either has texture, and where they have the same."""

    laid: Laid
    textured: Flags
    agreeing: Flags

    def agrees(self, share: float) -> bool:
        return bool(self.agreeing.sum() >= share * self.textured.sum())

    def kept(self, changed: Flags) -> float:
        """The share of the texture in the changes that agrees; 1 if they have none."""
        total = self.textured[changed].sum()
        return float(self.agreeing[changed].sum() / total) if total else 1

    def replaced(self, changed: Flags, most_kept: float) -> bool:
        return bool(changed.mean() > _GROSS) and self.kept(changed) < most_kept


def compare(a: Subject, b: Subject, b_from_a: Doubles, linked: bool) -> Comparison | None:
    """None if they are no frames of one picture or scene.

    Smooth things look alike, so without a link nothing less than a duplicate is believed, except
    of thumbnails that agree nearly everywhere.
    """
    if not (a.pixels and b.pixels):
        return Comparison(by_frames(a.size, b.size, b_from_a), b_from_a)
    if have_same_pixels(a, b):
        return Comparison("identical", np.eye(3))
    pair, affine = Pair(View(a), View(b), b_from_a), not b_from_a[2, :2].any()
    plain = differences.is_plain(pair.a.grey) and differences.is_plain(pair.b.grey)
    extents = _one_frame(pair)
    pair.extents = extents or (FRAME, FRAME)
    document = bool(extents) and differences.is_document(pair.a.grey)
    medium = _LINES if document and not plain else _MEDIUM
    # The map of a link is fine enough for all but the search for edits, which small images get now.
    small = extents and min(math.prod(a.size), math.prod(b.size)) <= 2 * _MEDIUM
    if affine and not plain and (small or not linked):
        if not linked and not _may_be_a_copy(pair):
            return None
        pair.refine(medium)
        extents = _one_frame(pair)
    if not (look := _look(pair, medium)) or not (plain or look.agrees(_ONE_SCENE)):
        return None
    seen, surroundings = _along_rim(look)
    valid = look.laid.valid
    thumbnails = valid.size <= _THUMBNAIL and look.agreeing.sum() > _CLOSELY * valid.sum()
    found: Comparison | None
    if extents:
        pair.extents = extents
        found = (not plain and _gross_edit(pair, look)) or _in_one_frame(pair, plain, document)
    elif affine and look.agrees(_CLOSELY) and by_frames(a.size, b.size, pair.b_from_a) == "crop":
        found = Comparison("crop", pair.b_from_a)
    else:
        found = Comparison("overlap", pair.b_from_a) if seen else None
    one_scene = surroundings and (linked or thumbnails)
    return found if one_scene or (found and found.relation == "duplicate") else None


def _may_be_a_copy(pair: Pair) -> bool:
    """Aligns the two roughly. Most of those that only a signature ties end here."""
    thumbnails = min(math.prod(pair.a.size), math.prod(pair.b.size)) <= 2 * _THUMBNAIL
    return pair.refine(_ROUGH) >= _LEAST_CORRELATION and (
        thumbnails or bool(_one_frame(pair, _ROUGHLY_KEPT))
    )


def _look(pair: Pair, area: int) -> _Look | None:
    laid = pair.laid(area)
    return laid and _Look(laid, *differences.agreement(laid))


def _gross_edit(pair: Pair, look: _Look) -> Comparison | None:
    """One that shows without the costly search at the fine size."""
    changed = differences.differing(look.laid)
    gross = look.replaced(changed, _REPLACED) or (
        changed.mean() > _MUCH and not look.agrees(_CLOSELY)
    )
    # Only colours could explain changes that leave the texture as it was.
    gross = gross or (
        changed.mean() > _GROSS and pair.a.subject.is_grey() and pair.b.subject.is_grey()
    )
    if not gross and changed.any() and look.laid.valid.size < _LINES / 2:
        look = _look(pair, _LINES) or look
        gross = look.replaced(changed := differences.differing(look.laid), _REPLACED_CLOSER)
    return Comparison("edited", pair.b_from_a, _outlines(changed, look.laid)) if gross else None


def by_frames(a: tuple[int, int], b: tuple[int, int], b_from_a: Doubles) -> Relation:
    """Of two images that agree in what they both show, and are not known to be duplicates."""
    least, most = sorted(shown(a, b, b_from_a))
    return "edited" if least > _KEPT else "crop" if most > _WITHIN else "overlap"


def have_same_pixels(a: Subject, b: Subject) -> bool:
    """At full size and in colour, which is read only if the working pixels are the same."""
    if not (a.size == b.size and a.pixels and b.pixels and np.array_equal(a.pixels(), b.pixels())):
        return False
    own, other = a.colours(math.inf), b.colours(math.inf)
    return own is not None and other is not None and np.array_equal(own, other)


def _one_frame(pair: Pair, kept: float = _KEPT) -> tuple[Extent, Extent] | None:
    """The frames, or what lies within their borders, if those coincide but for a trim."""
    for own, other in product(*(dict.fromkeys((FRAME, e.content)) for e in (pair.a, pair.b))):
        to_own = inverse(pair.b_from_a @ in_pixels(own, pair.a.size))
        its = project(to_own @ in_pixels(other, pair.b.size), SQUARE)
        low, high = its.min(axis=0), its.max(axis=0)
        both = np.minimum(high, 1) - np.maximum(low, 0)
        upright = abs(area(its)) > (1 - 2 * _SKEW) * (high - low).prod()
        if upright and (both > kept * np.maximum(high - low, 1)).all():
            return own, other
    return None


def _in_one_frame(pair: Pair, plain: bool, document: bool) -> Comparison | None:
    area = _FINE
    if document and min(math.prod(pair.a.size), math.prod(pair.b.size)) > _FINE:
        area = _PRINT
        pair.a.look_closer(area)
        pair.b.look_closer(area)
    if (laid := pair.laid(area)) is None:
        return None
    changed = differences.differing(laid)
    doubtful = changed.any() and not plain and laid.valid.size > 2 * _MEDIUM
    if doubtful and pair.refine(area / _COARSER):
        laid = pair.laid(area) or laid
        changed = differences.differing(laid)
    if changed.any() and (plain or not _is_only_tone(pair, laid, changed, area)):
        return Comparison(
            "edited", pair.b_from_a, _outlines(differences.located(laid, changed), laid)
        )
    own, other = (view.subject.colours(SWATCH_AREA) for view in (pair.a, pair.b))
    if own is None or other is None or (laid := pair.laid(_COLOUR, (own, other))) is None:
        return None if plain else Comparison("duplicate", pair.b_from_a)
    if not (changed := differences.recoloured(laid, plain)).any():
        return Comparison("duplicate", pair.b_from_a)
    return None if plain else Comparison("edited", pair.b_from_a, _outlines(changed, laid))


def _is_only_tone(pair: Pair, laid: Laid, changed: Flags, area: int) -> bool:
    """Whether the colours explain what differs in grey. That leaves the texture there as it was."""
    if _Look(laid, *differences.agreement(laid)).kept(changed) < _RETONED:
        return False
    own, other = (view.subject.colours(view.grey.size) for view in (pair.a, pair.b))
    if own is None or other is None or (colour := pair.laid(area, (own, other))) is None:
        return False
    retoned = differences.in_each_others_tones(laid, colour)
    return not all(differences.differing(each).any() for each in retoned)


def _along_rim(look: _Look) -> tuple[bool, bool]:
    """Whether what agrees runs out to the rim of the common part, and whether little differs there.

    A thing on a plain ground fails the first, and a thing in other surroundings the second.
    """
    laid, textured, agreeing = look
    valid = laid.valid.view(np.uint8)
    inner = cv2.erode(valid, np.ones((5, 5)), borderType=cv2.BORDER_CONSTANT, borderValue=(0,))
    same, rough = agreeing[valid > inner].mean(), textured[valid > inner].mean()
    return bool(same > _RUNS_OUT), bool(rough - same < max(_OTHER_RIM * rough, _RUNS_OUT))


def _outlines(changed: Flags, laid: Laid) -> tuple[Doubles, ...]:
    """Boxes around the largest changes. Near ones are joined, as the letters of a caption."""
    reach = 2 * (max(changed.shape) // 60) + 3
    joined = cv2.dilate(changed.view(np.uint8), np.ones((reach, reach), np.uint8))
    contours, _ = cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    boxes = sorted(map(cv2.boundingRect, contours), key=lambda box: -box[2] * box[3])
    return tuple(project(laid.to_a, corners(tuple(box))) for box in boxes[:_MOST_CHANGES])  # type: ignore[arg-type]
