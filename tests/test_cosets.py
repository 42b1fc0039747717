"""The co-set graph against brute force."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cvpattern import Features, cosets
from cvpattern.methods import coset_graph
from yuan_oracle import distances, make_features, random_images


def rows_of(graph):
    return np.repeat(np.arange(len(graph.indptr) - 1), np.diff(graph.indptr))


def edges_of(graph):
    return set(zip(rows_of(graph), graph.indices, graph.squared_distances, strict=True))


@pytest.fixture(scope="module")
def sift():
    """SIFT of one texture seen four ways."""
    rng = np.random.default_rng(0)
    texture = cv2.resize(rng.integers(0, 256, (60, 60), np.uint8), (320, 320), None, 0, 0, 2)
    images = []
    for step in range(4):
        warp = cv2.getRotationMatrix2D((160, 160), 20 * step, 1)
        warp[0] *= 1 - 0.1 * step
        _, found = cv2.SIFT.create().detectAndCompute(
            cv2.warpAffine(texture, warp, (320, 320)), None
        )
        images.append(make_features(np.zeros((len(found), 2)), found))
    return images


@settings(derandomize=True, deadline=None, max_examples=30)
@given(
    st.integers(0, 99),
    st.lists(st.sampled_from([0, 1, 15, 40, 300]), min_size=1, max_size=5),
    st.sampled_from([0, 120.5, 200, 1100, 1e300]),
)
def test_exact_equals_brute_force_and_hashing_adds_nothing(seed, counts, epsilon):
    images = random_images(seed, counts)
    graph = cosets(images, epsilon=epsilon, threads=1 + seed % 3)
    table = distances(images, epsilon)
    rows, columns = np.nonzero(np.isfinite(table))
    np.testing.assert_array_equal(rows_of(graph), rows)
    np.testing.assert_array_equal(graph.indices, columns)
    np.testing.assert_array_equal(graph.distances, table[rows, columns])
    hashed = cosets(images, epsilon=epsilon, search="lsh")
    np.testing.assert_array_equal(hashed.distances, table[rows_of(hashed), hashed.indices])


def test_epsilon_is_inclusive():
    a, b = np.zeros((2, 1, 128))
    b[0, :3] = 1
    images = [make_features([[0, 0]], a), make_features([[0, 0]], b)]
    assert cosets(images, epsilon=np.sqrt(3)).matched.all()
    assert not cosets(images, epsilon=1.732).matched.any()


def test_weights_follow_equation_1():
    graph = cosets(random_images(0, [30, 30]))
    np.testing.assert_allclose(graph.weights(5e4), np.exp(-(graph.distances**2) / 5e4))
    assert 0.77 < graph.weights().min() < 1
    assert (graph.weights(np.inf) == 1).all()


def test_hashing_reaches_the_wanted_recall(sift):
    exact = edges_of(cosets(sift))
    default, low = (edges_of(cosets(sift, search="lsh", recall=r)) for r in (0.95, 0.3))
    assert len(exact) > 2000
    assert default <= exact
    assert len(default) >= 0.93 * len(exact)
    assert 0.3 * len(exact) <= len(low) < len(default)
    assert edges_of(cosets(sift, search="lsh", threads=3)) == default


@pytest.mark.parametrize("search", ["exact", "lsh"])
def test_a_graph_too_large_for_memory_is_refused(search, monkeypatch):
    huge = Features(np.ones((150_000, 4)), np.zeros((150_000, 128), np.uint8))
    with pytest.raises(ValueError, match=r"epsilon matches about \d+ pairs.*lower epsilon"):
        cosets([huge] * 4, search=search)
    monkeypatch.setattr(coset_graph, "_memory", lambda: 9000 * coset_graph._BYTES_PER_PAIR)
    with pytest.raises(ValueError, match="too many pairs"):
        cosets(random_images(0, [100, 100]), epsilon=np.inf, search=search)


def test_bad_input_is_named():
    images = random_images(0, [3, 3])
    for name, value in [("epsilon", np.nan), ("epsilon", -1), ("search", "LSH"), ("recall", 1)]:
        with pytest.raises(ValueError, match=name):
            cosets(images, **{name: value})
    for wrong in (images[0], ["photo.jpg"]):
        with pytest.raises(TypeError, match="list of Features"):
            cosets(wrong)
