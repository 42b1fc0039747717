import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import fcluster
from scipy.cluster.hierarchy import linkage as scipy_linkage
from scipy.spatial.distance import cdist

from cvpattern.hierarchy import forsyth, linkage, robust_cut, widest_gap_cut


def blobs(sizes, seed=0):
    centres = np.repeat([[0, 0], [300, 0], [100, 300]][: len(sizes)], sizes, axis=0)
    return centres + np.random.default_rng(seed).uniform(-30, 30, centres.shape)


def robust_labels(points, **options):
    return robust_cut(linkage(forsyth(points)), forsyth=True, **options).labels


def test_forsyth_follows_the_formula_in_any_unit():
    points = np.random.default_rng(0).random((20, 4))
    distances = cdist(points, points)
    nearest = np.sort(distances)[:, 1]
    expected = distances**2 / ((2 * nearest.max() - nearest)[:, None] ** 2 + distances**2)
    for unit in (1, 1e-200, 1e200):
        assert_allclose(forsyth(points * unit), expected)


def test_forsyth_counts_coincident_points_once():
    points = np.random.default_rng(0).random((5, 2))
    assert_array_equal(forsyth(np.r_[points, points]), np.tile(forsyth(points), (2, 2)))
    for n in range(4):
        assert_array_equal(forsyth(np.ones((n, 2))), np.zeros((n, n)))


def test_widest_gap_is_between_successive_heights():
    cut = widest_gap_cut(scipy_linkage([[0], [1], [10], [12], [15]]))
    assert cut.height == 6
    assert cut.labels.tolist() == [2, 2, 1, 1, 1]


def test_strays_fool_only_the_widest_gap():
    points = np.r_[blobs([40, 30, 20]), [[3000, 3000], [3010, 3000], [-900, 0]]]
    assert np.bincount(widest_gap_cut(linkage(forsyth(points))).labels)[1] == 90
    assert_array_equal(robust_labels(points), np.repeat([1, 2, 3, 0], [40, 30, 20, 3]))


@pytest.mark.parametrize("seed", range(5))
def test_one_blob_is_one_cluster(seed):
    labels = robust_labels(np.r_[blobs([200], seed), [[500, 500]]])
    assert labels.max() == 1
    assert labels[:-1].mean() > 0.95
    assert labels[-1] == 0


def test_a_far_cluster_does_not_hide_two_near_ones():
    points = np.r_[blobs([40, 30]), blobs([20]) + 1e5]
    assert_array_equal(robust_labels(points), np.repeat([1, 2, 3], [40, 30, 20]))


def test_small_clusters_count_on_request():
    points = blobs([400, 10])
    assert robust_labels(points).max() == 1
    assert robust_labels(points, strays=0).max() == 2
    assert robust_labels(points, strays=0, min_size=11).max() == 1


@pytest.mark.parametrize("cut", [robust_cut, widest_gap_cut])
@pytest.mark.parametrize("seed", range(20))
def test_labels_are_scipys_clusters_at_the_height(cut, seed):
    rng = np.random.default_rng(seed)
    merges = scipy_linkage(rng.integers(0, 1 + seed, (rng.integers(2, 60), 2)) ** 2)
    found = cut(merges)
    expected = fcluster(merges, found.height, "distance")
    for label in range(1, found.labels.max() + 1):
        members = found.labels == label
        assert_array_equal(members, expected == expected[members][0])
    merges[:, 2] *= 1024
    assert_array_equal(cut(merges).labels, found.labels)


def test_clusters_of_coincident_points():
    points = np.repeat([[0, 0], [5, 5]], [6, 5], axis=0)
    assert_array_equal(robust_labels(points), np.repeat([1, 2], [6, 5]))


@pytest.mark.parametrize("cut", [robust_cut, widest_gap_cut])
@pytest.mark.parametrize(
    ("merges", "cause"),
    [
        ([[0, 0, 1, 2]], "each cluster once"),
        ([[0, 1, 2, 2], [2, 3, 1, 3]], "rise"),
        ([[0, 1, np.nan, 2]], "NaN"),
        ([[0, 1, 1]], "shape"),
    ],
)
def test_bad_linkage_is_refused(cut, merges, cause):
    with pytest.raises(ValueError, match=cause):
        cut(merges)
