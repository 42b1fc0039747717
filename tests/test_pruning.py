"""Pruning against the paper's equations, written out literally."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

import yuan_oracle as oracle
from cvpattern import cosets, prune
from cvpattern.pruning import fuse, group_scores, prune_rounds, spatial_groups

seeded = settings(derandomize=True, deadline=None, max_examples=30)
scenes = st.builds(
    oracle.random_images,
    st.integers(0, 999),
    st.lists(st.sampled_from([30, 20, 4, 1, 0]), min_size=2, max_size=3),
    st.sampled_from(oracle.LAYOUTS),
)
sizes = st.sampled_from([8, 4, 12, 1])
ratios = st.sampled_from([0.25, 0.5, 0.375])
alphas = st.sampled_from([np.inf, 160_000, 40_000])


@seeded
@given(st.sampled_from([0, 1, 5, 200]), st.sampled_from(oracle.LAYOUTS), sizes)
def test_groups_are_the_nearest_with_ties_by_index(count, layout, k):
    (image,) = oracle.random_images(k, [count], layout)
    assert spatial_groups(image, k).tolist() == [row.tolist() for row in oracle.groups([image], k)]


@pytest.mark.parametrize("score", ["bound", "tight", "exact"])
@seeded
@given(scenes, sizes, ratios, alphas)
def test_scores_and_survivors_equal_the_literal_ones(score, images, k, ratio, alpha):
    graph = cosets(images)
    table = oracle.scores(images, 200, k, score, alpha)
    options = {"k": k, "score": score, "alpha": alpha}
    found = group_scores(images, graph, list(np.ndindex(table.shape)), **options)
    np.testing.assert_allclose(found, table.ravel(), atol=1e-9)
    np.testing.assert_array_equal(
        prune(images, graph, ratio=ratio, threads=1 + k % 3, **options),
        oracle.survivors(table, graph.matched, ratio * k),
    )


def test_a_round_never_drops_a_feature_whose_exact_score_qualifies():
    qualified = []

    @seeded
    @given(scenes, sizes, ratios, alphas)
    def check(images, k, ratio, alpha):
        graph = cosets(images)
        table = oracle.scores(images, 200, k, "exact", alpha)
        wanted = oracle.survivors(table, graph.matched, ratio * k)
        qualified.append(wanted.sum())
        for score in ("bound", "tight"):
            assert prune(images, graph, k=k, ratio=ratio, score=score)[wanted].all()

    check()
    assert sum(qualified) > 100


def test_later_rounds_use_surviving_centres_and_all_members():
    images = oracle.random_images(1, [40, 40, 30])
    graph = cosets(images)
    rounds = prune_rounds(images, graph, [4, 8], ratio=0.5)
    first = oracle.survivors(oracle.scores(images, 200, 4, "bound"), graph.matched, 2)
    second = oracle.survivors(oracle.scores(images, 200, 8, "bound"), first, 4)
    np.testing.assert_array_equal(rounds, [first, second])
    assert 0 < second.sum() < first.sum() < graph.matched.sum()


def test_rounding_does_not_raise_the_threshold():
    images = oracle.random_images(0, [7]) * 2
    assert 0.28 * 25 > 7
    assert prune(images, cosets(images), k=25, ratio=0.28).all()


@seeded
@given(scenes, sizes, ratios)
def test_fusing_joins_neighbours_and_then_matched_groups(images, k, ratio):
    graph = cosets(images)
    kept = prune(images, graph, k=k, ratio=ratio)
    fusion = fuse(images, graph, kept, k=k, ratio=ratio)
    qualifies = (oracle.scores(images, 200, k, "tight") >= ratio * k) & kept & kept[:, None]
    assert qualifies[*fusion.matches.T].all()
    assert set(fusion.matches[:, 0]) == set(np.nonzero(qualifies)[0])

    def assert_components(labels, chosen):
        expected = connected_components(joined[chosen][:, chosen], directed=False)[1]
        np.testing.assert_array_equal(labels[chosen], expected)
        assert (labels[~chosen] == -1).all()

    joined = np.zeros_like(qualifies)
    for centre, members in enumerate(oracle.groups(images, k)):
        joined[centre, members] = True
    assert_components(fusion.region, kept)
    joined[*fusion.matches.T] = True
    assert_components(fusion.pattern, np.isin(fusion.region, fusion.region[fusion.matches]))


def test_bad_input_is_named():
    images = oracle.random_images(0, [30, 20])
    graph = cosets(images)
    for message, call in {
        "k must be": lambda: prune(images, graph, k=0),
        "ratio": lambda: prune(images, graph, ratio=np.nan),
        "score": lambda: prune(images, graph, score="best"),
        "alpha": lambda: prune(images, graph, alpha=0),
        "other features": lambda: prune(images[::-1], graph),
        "centres must be a bool array": lambda: prune(images, graph, centres=[1, 2]),
        "pairs must hold": lambda: group_scores(images, graph, [[0, 2**32]]),
        "numbers of features": lambda: prune(images, replace(graph, indices=graph.indices + 50)),
        "ascend": lambda: prune(images, replace(graph, indices=graph.indices * 0)),
        "indptr": lambda: prune(images, replace(graph, indptr=graph.indptr + 1)),
    }.items():
        with pytest.raises(ValueError, match=message):
            call()
    with pytest.raises(TypeError, match="graph must come from cosets"):
        prune(images, None)
