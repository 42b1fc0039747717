import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal

from cvpattern import group_matches
from motion_scenes import mislabelled, scene, sliding, with_false_matches

MIXED = ["plane", "box", "ball"]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(
    ("shapes", "count", "false"),
    [
        (["box"], 90, 210),
        (["plane"], 100, 900),
        (["cloud"], 100, 100),
        (["plane"], 8, 0),
        (MIXED, 60, 120),
        (MIXED, 20, 0),
        (MIXED * 4, 40, 480),
        (MIXED, 1500, 4000),
    ],
)
def test_objects_are_told_from_each_other_and_from_false_matches(shapes, count, false, rng):
    a, b, truth = scene(shapes, count, false, rng)
    labels = group_matches(a, b)
    assert labels.max() == len(shapes)
    assert mislabelled(labels, truth) < 0.03
    assert (np.diff(np.bincount(labels)[1:]) <= 0).all()


def test_mirrored_objects_count_too(rng):
    a, b, truth = scene(MIXED, 60, 120, rng)
    assert mislabelled(group_matches(a, b * [-1, 1]), truth) < 0.03


def test_touching_objects_that_move_apart_are_two(rng):
    scenes = [sliding(75, 100, rng, step=40) for _ in range(10)]
    assert np.mean([mislabelled(group_matches(a, b), truth) for a, b, truth in scenes]) < 0.03


def test_overlapping_objects_are_two(rng):
    a = rng.uniform(100, 300, (2, 80, 2))
    parts = [np.c_[a[0], a[0] + 150], np.c_[a[1], a[1, :, ::-1]]]
    a, b, truth = with_false_matches(parts, 100, rng, 0.5)
    assert mislabelled(group_matches(a, b), truth) < 0.03


def test_distant_patches_with_one_motion_are_one_object(rng):
    a = np.r_[rng.uniform(0, 100, (40, 2)), rng.uniform(350, 450, (40, 2))]
    a, b, truth = with_false_matches([np.c_[a, 0.9 * a + 20]], 100, rng, 0.5)
    assert mislabelled(group_matches(a, b), truth) < 0.03


@pytest.mark.parametrize("count", [0, 1, 5, 10, 30, 100, 3000])
def test_noise_gives_no_object(count, rng):
    for _ in range(3):
        assert_array_equal(group_matches(*rng.random((2, count, 2))), np.zeros(count))


def test_clumps_and_shared_points_give_no_object(rng):
    clumps = rng.random((2, 4, 2))[:, rng.integers(4, size=200)] + rng.normal(0, 0.03, (2, 200, 2))
    assert not group_matches(*clumps).any()
    a = rng.random((200, 2))
    assert not group_matches(a, np.round(3 * a) % 2).any()
    assert not group_matches(*np.repeat(rng.random((2, 30, 2)), 8, axis=1)).any()


def test_order_repeats_unit_and_origin_change_nothing(rng):
    a, b, _ = scene(MIXED, 60, 120, rng)
    labels = group_matches(a, b)
    rows = rng.permutation(np.r_[np.arange(len(a)), np.arange(50)])
    assert_array_equal(group_matches(a[rows], b[rows]), labels[rows])
    assert_array_equal(group_matches(a / 1e6, b * 37 + 1e9), labels)


def test_a_wild_match_spoils_no_other(rng):
    a, b, truth = scene(MIXED, 60, 120, rng)
    a[0], b[1] = 1e300, -1e300
    assert mislabelled(group_matches(a, b), truth) < 0.03


def test_exact_whole_numbers():
    grid = np.mgrid[:12, :12].reshape(2, -1).T
    assert (group_matches(grid, grid + 3) == 1).all()


@settings(derandomize=True, deadline=None, database=None)
@given(
    arrays(
        float,
        st.tuples(st.just(2), st.integers(0, 50), st.just(2)),
        elements=st.integers(0, 5) | st.floats(allow_nan=False, allow_infinity=False),
    )
)
def test_any_finite_input_gets_consecutive_labels(points):
    for b in (points[1], points[0]):
        labels = group_matches(points[0], b)
        assert labels.shape == (len(b),)
        assert (np.bincount(labels)[1:] >= 6).all()


@pytest.mark.parametrize(
    ("a", "error", "cause"),
    [
        (np.zeros((4, 2)), ValueError, "4 rows but points_b has 3"),
        (np.zeros((3, 3)), ValueError, "points_a must have shape"),
        (np.full((3, 2), np.nan), ValueError, "NaN"),
        ([["x", "y"]] * 3, TypeError, "real numbers"),
    ],
)
def test_bad_input_is_named(a, error, cause):
    with pytest.raises(error, match=cause):
        group_matches(a, np.zeros((3, 2)))


@pytest.mark.parametrize("side", [40, 60, 80])
@pytest.mark.parametrize("false", [0, 100])
def test_small_objects_in_a_large_image(side, false):
    rng = np.random.default_rng(side)
    corners, points = rng.uniform(300, 2700, (2, 3, 1, 2)), rng.uniform(0, side, (3, 30, 2))
    a, b = (np.vstack([*(points + c), rng.uniform(0, (4000, 3000), (false, 2))]) for c in corners)
    labels = group_matches(a, b)
    assert sorted(tuple(set(each)) for each in labels[:90].reshape(3, 30)) == [(1,), (2,), (3,)]
    assert np.count_nonzero(labels[90:]) <= 2
