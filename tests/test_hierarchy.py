import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.cluster import hierarchy as scipy_hierarchy
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist, squareform

from cvpattern import _core, hierarchy
from cvpattern.hierarchy import dioid_power, dioid_product, linkage, ultrametric

ADMISSIBLE = ("nonreciprocal", "semi-reciprocal", "reciprocal")
SYMMETRIC = (*ADMISSIBLE, "unilateral")
seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)
weights = st.sampled_from([0.0, -0.0, 1, 1.001, 2, 3, np.inf]) | st.floats(0, allow_infinity=False)


@st.composite
def networks(draw):
    size = draw(st.integers(0, 9))
    a = draw(arrays(float, (size, size), elements=weights, fill=st.nothing()))
    np.fill_diagonal(a, 0)
    return a


def as_sparse(a):
    stored = np.isfinite(a) & ~np.eye(len(a), dtype=bool)
    return sparse.coo_array((a[stored], np.nonzero(stored)), shape=a.shape)


def by_definition(a, method, t=3):
    def closure(b):
        return dioid_power(b, len(b))

    if method in ("nonreciprocal", "directed"):
        return closure(a) if method == "directed" else np.maximum(closure(a), closure(a).T)
    if method == "unilateral":
        return closure(np.minimum(a, a.T))
    b = dioid_power(a, t - 1) if method == "semi-reciprocal" else a
    return closure(np.maximum(b, b.T))


def large_network(kind, n=150):
    rng = np.random.default_rng(1)
    points, rank = rng.random((n, 2)), rng.permutation(n)
    a = {
        "uniform": rng.random((n, n)),
        "ties": rng.integers(1, 200, (n, n)).astype(float),
        "close": 1 + 1e-3 * rng.random((n, n)),
        "extreme": 10.0 ** rng.uniform(-320, 300, (n, 1)) * rng.random((n, n)),
        "plane": cdist(points, points) * rng.uniform(1, 2, (n, n)),
        "acyclic": rng.random((n, n)) + (rank[:, None] > rank),
        "gappy": np.where(rng.random((n, n)) < 2 / n, rng.random((n, n)), np.inf),
    }[kind]
    np.fill_diagonal(a, 0)
    return a


@seeded
@given(networks(), st.integers(0, 5))
def test_product_and_power_follow_the_formula(a, exponent):
    def product(x, y):
        return np.maximum(x[:, :, None], y).min(axis=1, initial=np.inf)

    assert_array_equal(dioid_product(a[1:], a[::-1, 2:]), product(a[1:], a[::-1, 2:]))
    expected = np.where(np.eye(len(a)), 0, np.inf)
    for _ in range(exponent):
        expected = product(expected, a)
    assert_array_equal(dioid_power(a, exponent), expected)
    assert_array_equal(dioid_power(as_sparse(a), exponent), expected)


@pytest.mark.parametrize("method", hierarchy.METHODS)
@seeded
@given(a=networks())
def test_equals_the_dioid_definition_and_is_an_ultrametric(a, method):
    u = ultrametric(a, method)
    assert_array_equal(u, by_definition(a, method))
    assert_array_equal(u, ultrametric(as_sparse(a), method))
    assert (u[:, None, :] <= np.maximum(u[:, :, None], u)).all()


@pytest.mark.parametrize(
    "kind", ["uniform", "ties", "close", "extreme", "plane", "acyclic", "gappy"]
)
@pytest.mark.parametrize("method", hierarchy.METHODS)
def test_larger_networks_equal_the_definition(kind, method):
    a = large_network(kind)
    expected = by_definition(a, method)
    for form in (a, np.asfortranarray(a), as_sparse(a)):
        assert_array_equal(ultrametric(form, method, threads=3), expected)
    if method != "directed":
        assert_array_equal(linkage(a, method), linkage(as_sparse(a), method))


@pytest.mark.parametrize("t", [2, 4, 7, 149, 150, 10**6])
def test_semi_reciprocal_takes_any_chain_length(t):
    a = large_network("gappy")
    for form in (a, as_sparse(a)):
        expected = by_definition(a, "semi-reciprocal", t)
        assert_array_equal(ultrametric(form, "semi-reciprocal", t=t), expected)


@seeded
@given(networks())
def test_methods_are_ordered(a):
    order = ("directed", "unilateral", *ADMISSIBLE)
    directed, unilateral, non, semi, reciprocal = (ultrametric(a, method) for method in order)
    assert (
        (unilateral <= directed) & (directed <= non) & (non <= semi) & (semi <= reciprocal)
    ).all()


@seeded
@given(weights, weights)
def test_axiom_of_value(there, back):
    a = [[0, there], [back, 0]]
    for method in ADMISSIBLE:
        assert ultrametric(a, method)[0, 1] == max(there, back)
    assert ultrametric(a, "unilateral")[0, 1] == min(there, back)


@seeded
@given(networks(), st.integers(1, 9), st.randoms(use_true_random=False))
def test_axiom_of_transformation(a, size, random):
    image = np.array([random.randrange(size) for _ in a], dtype=int)
    reduced = np.where(np.eye(size), 0, np.inf)
    np.minimum.at(reduced, (image[:, None], image), a * random.uniform(0.5, 1))
    for method in hierarchy.METHODS:
        assert (ultrametric(reduced, method)[np.ix_(image, image)] <= ultrametric(a, method)).all()


@pytest.mark.parametrize("method", SYMMETRIC)
def test_symmetric_input_gives_scipys_single_linkage(method):
    condensed = np.random.default_rng(0).random(80 * 79 // 2)
    expected = scipy_hierarchy.linkage(condensed, "single")
    assert_array_equal(linkage(squareform(condensed), method), expected)


@pytest.mark.parametrize("method", SYMMETRIC)
@seeded
@given(a=networks().filter(lambda a: len(a) > 1))
def test_scipy_reads_the_linkage(a, method):
    merges, u = linkage(a, method), squareform(ultrametric(a, method))
    assert scipy_hierarchy.is_valid_linkage(merges)
    assert np.isfinite(merges).all()
    assert_array_equal(scipy_hierarchy.cophenet(merges)[u < np.inf], u[u < np.inf])
    assert len(scipy_hierarchy.dendrogram(merges, no_plot=True)["leaves"]) == len(a)


def test_tarjans_example():
    links = "ab10 ag15 ba12 bc30 cg45 dc6 de16 dg14 ed13 ef8 fa26 fg20 gb35 gc22 ge50"
    a = np.full((7, 7), np.inf)
    for link in links.split():
        a["abcdefg".index(link[0]), "abcdefg".index(link[1])] = int(link[2:])
    expected = [
        [0, 1, 12, 2],
        [3, 4, 16, 2],
        [6, 7, 35, 3],
        [2, 9, 45, 4],
        [8, 10, 50, 6],
        [5, 11, 50, 7],
    ]
    assert_array_equal(linkage(a), expected)
    assert_array_equal(linkage(as_sparse(a)), expected)


def test_clusters_of_a_large_sparse_network_are_its_strong_components():
    rng = np.random.default_rng(0)
    n, m = 50_000, 300_000
    a = sparse.csr_array((0.1 + rng.random(m), tuple(rng.integers(n, size=(2, m)))), shape=(n, n))
    merges = linkage(a)
    for height in (0.25, 0.3, 0.5, 1):
        count, expected = connected_components(a - a.multiply(a > height), connection="strong")
        labels = scipy_hierarchy.fcluster(merges, height, "distance")
        assert labels.max() == count == len(set(zip(labels, expected, strict=True)))


def test_a_long_cycle_needs_no_deep_stack():
    nodes = np.arange(200_000)
    merges = linkage(sparse.coo_array((nodes + 1, (nodes, np.roll(nodes, 1)))))
    assert (merges[:, 2] == len(nodes)).all()


def test_disconnected_parts_merge_at_twice_the_top():
    a = sparse.coo_array(([1, 3], ([0, 1], [1, 0])), shape=(3, 3))
    assert linkage(a)[:, 2].tolist() == [3, 6]
    assert ultrametric(a)[0, 2] == np.inf
    assert linkage(sparse.csr_array((2, 2))).tolist() == [[0, 1, 1, 2]]


@pytest.mark.parametrize("n", [0, 1])
def test_too_few_nodes_to_merge(n):
    assert linkage(np.zeros((n, n))).shape == (0, 4)
    assert_array_equal(ultrametric(np.zeros((n, n))), np.zeros((n, n)))


def test_forms_of_input_agree_and_are_left_unchanged():
    a = np.array([[7, 1, 9], [9, 7, 2], [4, 9, 7]])
    expected = 4 * (1 - np.eye(3))
    twice = sparse.csr_matrix(([1, 2, 2, 2], [1, 2, 0, 0], [0, 1, 2, 4]))
    masked = np.ma.masked_equal(np.where(a == 9, 0, a), 0)
    for form in (
        a.tolist(),
        a.astype("f4"),
        sparse.lil_array(a),
        sparse.csc_matrix(a),
        twice,
        masked,
    ):
        assert_array_equal(ultrametric(form), expected)
    assert twice.nnz == 4


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    ("a", "error", "cause"),
    [
        ([[0, np.nan], [1, 0]], ValueError, "NaN"),
        ([[0, -1], [1, 0]], ValueError, "negative"),
        ([[0, 1, 2], [1, 0, 2]], ValueError, "square"),
        ([[0, 1j], [1, 0]], TypeError, "real numbers"),
    ],
)
def test_bad_matrices_are_refused_by_name(form, a, error, cause):
    for call in (linkage, ultrametric, lambda a: dioid_power(a, 2)):
        with pytest.raises(error, match=cause):
            call(form(np.array(a)))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "single"}, "must be one of"),
        ({"method": "directed"}, "no linkage matrix"),
        ({"t": 3}, "option of 'semi-reciprocal'"),
        ({"method": "semi-reciprocal", "t": 1}, "t must be"),
    ],
)
def test_bad_options_are_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        linkage(np.zeros((2, 2)), **options)


def test_bindings_check_indices():
    with pytest.raises(ValueError, match="nodes of the network"):
        _core.hierarchy.Network(2, np.int32([0]), np.int32([2]), np.ones(1))
    with pytest.raises(ValueError, match="tree"):
        _core.hierarchy.ultrametric(np.array([[0, 5, 1, 2.0]]), 2, 1)
    with pytest.raises(ValueError, match="shapes"):
        dioid_product(np.ones((2, 3)), np.ones((2, 3)))
