"""Scans of different bodies, which agree patch by patch."""

import cv2
import numpy as np
import pytest

import cvpattern
from scenes import as_jpeg, clutter, noisy, waviness

SIDE = 320


def head(seed):
    """One anatomy on black, bent in its own way and with some folds of its own."""
    rng, (y, x) = np.random.default_rng(seed), np.mgrid[:SIDE, :SIDE].astype(np.float32)
    own = waviness(rng, x.shape, 14) > 0.5
    tissue = np.where(own, clutter(100 + seed, SIDE, SIDE), clutter(1, SIDE, SIDE))
    inside = np.hypot(x - SIDE / 2, 0.9 * (y - SIDE / 2)) < 0.42 * SIDE
    bent = (np.float32(each + 2 * waviness(rng, x.shape, 20)) for each in (x, y))
    return noisy(cv2.remap(np.where(inside, tissue, 4).astype(np.uint8), *bent, 1), seed)


def test_different_heads_give_nothing_though_their_parts_match():
    heads = [head(seed) for seed in range(4)]
    assert cvpattern.discover(heads).patterns == ()
    assert cvpattern.discover([np.maximum(each, 60) for each in heads]).patterns


@pytest.mark.parametrize(("degrees", "scale"), [(0, 0.6), (25, 1), (90, 1.15)])
def test_a_reused_scan_is_found_among_the_others(degrees, scale):
    turn = cv2.getRotationMatrix2D((SIDE / 2, SIDE / 2), degrees, scale)
    copy = np.uint8(255 * (cv2.warpAffine(head(0), turn, (SIDE, SIDE)) / 255) ** 0.8)
    cv2.arrowedLine(copy, (60, 60), (150, 150), 255, 3)
    (pattern,) = cvpattern.discover([head(0), head(1), as_jpeg(copy, 50), head(2)]).patterns
    assert {each.image for each in pattern.instances} == {0, 2}
