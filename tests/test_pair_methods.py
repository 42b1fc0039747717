import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.cluster.hierarchy import fcluster
from scipy.spatial.distance import cdist

import cvpattern
from cvpattern import Features, _core

both_methods = pytest.mark.parametrize("method", ["bouza", "wang-ma"])


def descriptors(count, rng):
    return rng.integers(0, 80, (count, 128))


def features(positions, values):
    keypoints = np.c_[positions.real, positions.imag, np.tile([3, 0], (len(positions), 1))]
    return Features(keypoints, values, size=(640, 480))


def scene(sizes=(30, 25, 20), scales=(1, 1, 1), false=0, seed=0):
    """Objects that turn about their centres, false matches, then 40 features with no match."""
    rng = np.random.default_rng(seed)
    centres = np.repeat([120 + 120j, 480 + 140j, 300 + 360j][: len(sizes)], sizes)
    offsets = rng.uniform(-30, 30, (len(centres), 2)) @ [1, 1j]
    moved = offsets * np.repeat(scales[: len(sizes)], sizes) * np.exp(0.5j)
    shared = descriptors(len(centres) + false, rng)
    return [
        features(
            np.r_[centres + side, rng.random((false + 40, 2)) @ [640, 480j]],
            np.r_[shared, descriptors(40, rng)],
        )
        for side in (offsets, moved)
    ]


def members(result):
    """The first image's features in each pattern."""
    details = result.details
    labels = range(1, len(result.patterns) + 1)
    return [sorted(details.matches[details.labels == label, 0]) for label in labels]


@both_methods
def test_objects_are_found_with_their_points_and_links(method):
    pair = scene(scales=(1, 1.5, 0.7))
    result = cvpattern.discover(pair, method=method)
    assert members(result) == [list(range(30)), list(range(30, 55)), list(range(55, 75))]
    for pattern, link, held in zip(result.patterns, result.links, members(result), strict=True):
        assert pattern.score == link.matches == len(held)
        for instance, image in zip(pattern.instances, pair, strict=True):
            assert_array_equal(np.sort(instance.points, 0), np.sort(image.keypoints[held, :2], 0))
            assert (instance.polygon.min(0) < instance.points.min(0)).all()
        assert 0 < link.covered[0] < 61**2 / (640 * 480)


@both_methods
def test_twelve_points_are_enough(method):
    result = cvpattern.discover(scene((4, 4, 4)), method=method)
    assert sorted(members(result)) == np.arange(12).reshape(3, 4).tolist()


@both_methods
def test_one_object_is_one_pattern(method):
    assert members(cvpattern.discover(scene((60,)), method=method)) == [list(range(60))]


@both_methods
def test_image_order_and_threads_change_nothing(method):
    pair = scene(false=30)
    forward = cvpattern.discover(pair, method=method, threads=1)
    backward = cvpattern.discover(pair[::-1], method=method, threads=3)
    assert len(forward.patterns) == 3
    assert_array_equal(forward.details.labels, backward.details.labels)
    assert_array_equal(forward.details.matches, backward.details.matches[:, ::-1])


@both_methods
@pytest.mark.parametrize("count", [1, 3])
def test_other_than_two_images_is_an_error(method, count):
    with pytest.raises(ValueError, match=f"exactly two images, not {count}"):
        cvpattern.discover([*scene(), *scene(seed=1)][:count], method=method)


@both_methods
@pytest.mark.parametrize("count", [0, 1, 2, 3, 30])
@pytest.mark.parametrize("step", [0, 1, 1 + 1j, 3e7])
def test_degenerate_point_sets(method, count, step):
    values = descriptors(count, np.random.default_rng(0))
    pair = [features(np.arange(count) * complex(step) + shift, values) for shift in (0, 5)]
    result = cvpattern.discover(pair, method=method)
    assert len(result.details.labels) == count
    assert count >= 3 or not result.patterns
    for pattern in result.patterns:
        assert all(len(i.polygon) >= 3 and np.isfinite(i.polygon).all() for i in pattern.instances)


@both_methods
def test_an_image_without_features_has_no_pattern(method):
    assert not cvpattern.discover([scene()[0], Features([], [])], method=method).patterns


def test_bouza_matches_mutual_nearest_neighbours_within_xi():
    pair = scene()
    distances = cdist(pair[0].descriptors, pair[1].descriptors)
    mutual = (distances == distances.min(0)) & (distances == distances.min(1, keepdims=True))
    expected = np.argwhere(mutual & (distances < 0.62 * 512)).tolist()
    assert 75 < len(expected) < mutual.sum()
    found = cvpattern.discover(pair, method="bouza", xi=0.62).details.matches
    assert sorted(found.tolist()) == expected


def test_bouza_as_published_clusters_one_image():
    pair = scene()
    result = cvpattern.discover(pair, method="bouza", cut="widest-gap", cluster="second")
    tree, hierarchy = result.details, cvpattern.hierarchy
    keypoints = pair[1].keypoints[tree.matches[:, 1]]
    assert_array_equal(tree.linkage, hierarchy.linkage(hierarchy.forsyth(keypoints)))
    assert fcluster(tree.linkage, tree.height, "distance").max() == len(result.patterns) == 3


def test_bouza_parts_objects_that_touch_in_one_image():
    rng = np.random.default_rng(0)
    points, values = rng.uniform(0, 100, (80, 2)) @ [1, 1j], descriptors(80, rng)
    pair = [features(points, values), features(points + 300 * (points.real > 50), values)]
    assert len(cvpattern.discover(pair, method="bouza").patterns) == 2
    assert len(cvpattern.discover(pair, method="bouza", cluster="first").patterns) == 1


def test_wang_ma_finds_the_scale_and_drops_false_matches():
    pair = scene((40,), (2,), false=60)
    for images, scale in ((pair, 2), (pair[::-1], 0.5)):
        result = cvpattern.discover(images, method="wang-ma")
        assert members(result) == [list(range(40))]
        assert result.details.subgraphs[0].scale == pytest.approx(scale, rel=0.03)


def test_wang_ma_splits_objects_that_move_as_one():
    first = scene()[0]
    second = Features(first.keypoints[:75] + np.array([9, 9, 0, 0]), first.descriptors[:75])
    result = cvpattern.discover([first, second], method="wang-ma")
    assert len(result.details.subgraphs[0].members) == 75
    assert [pattern.score for pattern in result.patterns] == [30, 25, 20]


def test_subgraph_weight_is_the_mean_of_the_gaussian_weights():
    rng = np.random.default_rng(0)
    a = rng.uniform(0, 200, (30, 2))
    b = 2 * a + rng.normal(0, 1, a.shape)
    (_, weight, held), *_ = _core.pairs.strong_subgraphs(
        np.float32(np.c_[a, b]), np.float32([2]),
        rank=15, floor=0.9, threshold=0.1, min_size=3, iterations=50, threads=1,
    )  # fmt: skip
    w = np.abs(cdist(b, b) - 2 * cdist(a, a)) + np.diag([np.inf] * 30)
    gamma = np.sort(w)[:, [14]].clip(0.9)
    e = np.exp(-(w**2) / (2 * gamma**2)) / gamma
    assert len(held) > 15
    assert weight == pytest.approx(e[np.ix_(held, held)].mean(), rel=0.005)


@pytest.mark.parametrize(
    ("method", "option", "value"),
    [
        ("bouza", "cut", "best"),
        ("bouza", "cluster", "third"),
        ("bouza", "xi", 200),
        ("wang-ma", "scale_step", 1),
        ("wang-ma", "nu", float("nan")),
        ("wang-ma", "min_matches", 0),
    ],
)
def test_bad_options_are_named(method, option, value):
    with pytest.raises(ValueError, match=option):
        cvpattern.discover(scene(), method=method, **{option: value})
