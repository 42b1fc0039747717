"""Smooth strips, which keypoints cannot tell apart."""

import cv2
import numpy as np
import pytest

import cvpattern
from archives import same
from scenes import as_jpeg, blot, box, grid, pattern_at


def figures(*strips):
    """Each strip between others, and where it lies."""
    made = []
    for number, strip in enumerate(strips):
        page = np.full((260, 460), 255, np.uint8)
        page[20:64, 30:318], page[190:234, 30:318] = blot(10 + number), blot(20 + number)
        page[95 : 95 + len(strip), 30 : 30 + strip.shape[1]] = strip
        made.append((as_jpeg(page, 88), box(30, 95, *strip.shape[::-1])))
    return [page for page, _ in made], list(enumerate(corners for _, corners in made))


@pytest.mark.parametrize(
    ("edit", "mirrored"),
    [
        (lambda strip: strip[:, ::-1], True),
        (lambda strip: strip[::-1, ::-1], False),
        (lambda strip: cv2.resize(strip, (390, 44)), False),
        (lambda strip: cv2.resize(strip[4:-3], (230, 50), interpolation=cv2.INTER_AREA), False),
        (lambda strip: (255 * (strip / 255) ** 1.7).astype(np.uint8), False),
    ],
)
def test_a_reused_strip_is_found(edit, mirrored):
    pages, places = figures(blot(1), edit(blot(1)))
    result = cvpattern.discover(pages)
    assert result.patterns == (pattern_at(result, places, 0.75),)
    assert result.patterns[0].instances[1].mirrored == mirrored


def test_three_lanes_are_found_alone_or_spliced_between_others():
    spliced = np.hstack([blot(2)[:, :72], blot(1)[:, 108:216], blot(3)[:, :108]])
    for strip, left in ((blot(1)[:, 108:216], 30), (spliced, 102)):
        result = cvpattern.discover(figures(blot(1), strip)[0])
        pattern_at(result, [(0, box(138, 95, 108, 44)), (1, box(left, 95, 108, 44))], 0.55)


def test_strips_that_are_files_of_their_own_match_when_turned():
    result = cvpattern.discover([blot(1), np.rot90(blot(1)), blot(2)])
    pattern_at(result, [(0, box(0, 0, 288, 44)), (1, box(0, 0, 44, 288))], 0.9)


def test_a_flipped_strip_needs_mirror_and_a_negative_needs_negatives():
    assert cvpattern.discover([blot(1), blot(1)[::-1]], mirror=False).patterns == ()
    assert cvpattern.discover([blot(1), 255 - blot(1)]).patterns == ()
    (pattern,) = cvpattern.discover([blot(1), 255 - blot(1)], negatives=True).patterns
    assert pattern.instances[1].inverted


def test_different_strips_give_nothing():
    pages = [grid([blot(6 * n + k) for k in range(6)], 1)[0] for n in range(10)]
    assert cvpattern.discover(pages).patterns == ()


def test_a_collection_finds_the_same(tmp_path):
    pages = dict(zip("ab", figures(blot(1), blot(1)[:, ::-1])[0], strict=True))
    collection = cvpattern.Collection(tmp_path / "a.cvp")
    collection.add(pages)
    assert len(collection.discover().patterns) == 1
    assert same(collection.discover(), cvpattern.discover(pages))
    assert len(collection.search(blot(1)).patterns[0].instances) == 3
