"""The top-k search against NumPy."""

import os
import pickle
import subprocess
import sys
from dataclasses import astuple, replace
from functools import reduce

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cvpattern.neighbours import Partition, Shard, merge, nearest, sample_size, train

MISSING = 2**31 - 1
seeded = settings(derandomize=True, deadline=None, max_examples=30)


def draw(rng, count, kind):
    if kind == "ties":
        return rng.integers(0, 2, (count, 1), np.uint8).repeat(128, axis=1)
    if kind == "extreme":
        return rng.integers(0, 2, (count, 128), np.uint8) * np.uint8(255)
    return rng.integers(0, 256, (count, 128), np.uint8)


def clustered(rng, count):
    """Descriptors that fill few dimensions, as real ones do."""
    mixing = np.random.default_rng(0).normal(0, 9, (12, 128))
    return (100 + rng.normal(size=(count, 12)) @ mixing).clip(0, 255).astype(np.uint8)


def brute_force(queries, owners, base, image, feature, k):
    a, b = queries.astype(float), base.astype(float)
    distances = ((a * a).sum(1)[:, None] + (b * b).sum(1) - 2 * a @ b.T).astype(int)
    expected = np.tile(np.array([-1, -1, MISSING])[:, None, None], (1, len(a), k))
    for row, distance in enumerate(distances):
        order = np.lexsort((feature, image, distance))
        order = order[image[order] != owners[row]][:k]
        expected[:, row, : len(order)] = image[order], feature[order], distance[order]
    return expected


def shard_of(partition, arrays, ids):
    return Shard(partition, arrays, [partition.assign(array) for array in arrays], ids)


def assert_same(a, b):
    np.testing.assert_array_equal(astuple(a), astuple(b))


@pytest.fixture(scope="module")
def collection():
    rng = np.random.default_rng(1)
    arrays = [clustered(rng, count) for count in (3000, 0, 2500, 1, 4000, 2000)]
    arrays[5][:1000] = arrays[0][:1000]
    arrays[2][:500] = arrays[0][:500]
    # A claimed total well above the true one gives two levels.
    return arrays, [7, 3, 9, 0, 4, 5], train(np.vstack(arrays), 120_000)


kinds = st.sampled_from(["ties", "extreme", "uniform"])
sizes = st.sampled_from([0, 1, 7, 16, 17, 100, 513, 700])


@seeded
@given(st.integers(0, 99), sizes, sizes, st.sampled_from([1, 2, 8, 16, 17]), kinds, st.booleans())
def test_nearest_equals_brute_force(seed, rows, columns, k, kind, permuted):
    rng = np.random.default_rng(seed)
    queries, base = draw(rng, rows, kind), draw(rng, columns, kind)
    bins = rng.permutation(128) if permuted else None
    found = nearest(queries, base, k, permutation=bins, threads=1 + seed % 3)
    asked = queries[:, bins] if permuted else queries
    expected = brute_force(asked, [-1] * rows, base, np.zeros(columns), np.arange(columns), k)
    np.testing.assert_array_equal(astuple(found), expected)


@seeded
@given(st.integers(0, 99), st.lists(sizes, min_size=1, max_size=4), kinds, st.booleans())
def test_shard_that_probes_every_cell_is_exact(seed, counts, kind, one_cell):
    rng = np.random.default_rng(seed)
    arrays, ids = [draw(rng, count, kind) for count in counts], rng.permutation(len(counts)) * 3
    stacked, owners = np.vstack(arrays), np.repeat(ids, counts)
    partition = train(stacked, len(stacked) if one_cell else 10**5)
    partition = replace(partition, beam=1000, probes=1000)
    bins = rng.permutation(128)
    found = shard_of(partition, arrays, ids).search(arrays, ids, 5, permutation=bins)
    features = np.concatenate([np.arange(count) for count in counts])
    expected = brute_force(stacked[:, bins], owners, stacked, owners, features, 5)
    np.testing.assert_array_equal(astuple(found), expected)


def test_shards_merge_to_the_whole(collection):
    arrays, ids, partition = collection
    parts = [shard_of(partition, arrays[i::3], ids[i::3]).search(arrays, ids, 10) for i in range(3)]
    whole = shard_of(partition, arrays, ids).search(arrays, ids, 10)
    assert_same(reduce(merge, parts), whole)
    assert_same(merge(whole, parts[0]), whole)
    assert_same(merge(whole, Shard(partition, [], [], []).search(arrays, ids, 10)), whole)


def test_blocks_and_threads_change_nothing(collection):
    arrays, ids, partition = collection
    shard = shard_of(partition, arrays, ids)
    blocks = [astuple(shard.search([a], [i], 10)) for a, i in zip(arrays, ids, strict=True)]
    whole = shard.search(arrays, ids, 10, threads=3)
    np.testing.assert_array_equal(np.concatenate(blocks, axis=1), astuple(whole))
    again = pickle.loads(pickle.dumps(train(np.vstack(arrays), 120_000, threads=3)))
    assert len(again.branches) > 1
    np.testing.assert_equal(astuple(again), astuple(partition))


def test_partition_finds_noisy_copies():
    rng = np.random.default_rng(2)
    base = clustered(rng, 100_000)
    copies = (base[:2000] + rng.normal(0, 8, (2000, 128))).clip(0, 255).astype(np.uint8)
    partition = train(base[: sample_size(len(base))], len(base))
    found = shard_of(partition, [base], [0]).search([copies], [1], 1)
    assert (found.feature[:, 0] == np.arange(2000)).mean() > 0.98


def test_shard_keeps_its_arrays_alive(collection):
    arrays, ids, partition = collection
    shard = shard_of(partition, [array.copy() for array in arrays], ids)
    litter = [np.zeros_like(array) for array in arrays]
    assert not shard.search([arrays[0][:1000]], [7], 1).distance.any()
    del litter


def run_with_level(level):
    code = "from cvpattern.neighbours import simd_level; print(simd_level())"
    environment = {**os.environ, "CVPATTERN_SIMD": level}
    return subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True
    )


def test_environment_forces_the_kernel():
    assert run_with_level("plain").stdout == "plain\n"
    assert "CVPATTERN_SIMD must be one of" in run_with_level("avx9").stderr


def test_bad_input_is_named():
    good, cells = np.zeros((3, 128), np.uint8), np.zeros(3, np.int32)
    partition = train(good, 3)
    with pytest.raises(TypeError, match="queries must have dtype uint8"):
        nearest(good.astype(float), good, 1)
    for message, call in {
        "base must have shape": lambda: nearest(good, good[:, :64], 1),
        "k must be": lambda: nearest(good, good, 0),
        "permutation": lambda: nearest(good, good, 1, permutation=[0] * 128),
        "one shape": lambda: merge(nearest(good, good, 1), nearest(good, good, 2)),
        "one cell of the partition": lambda: Shard(partition, [good], [cells - 1], [0]),
        "for each descriptor": lambda: Shard(partition, [good], [cells[:2]], [0]),
        "distinct": lambda: Shard(partition, [good, good], [cells, cells], [1, 1]),
        "one id for each": lambda: Shard(partition, [good], [cells], [0]).search([good], [], 1),
        "starts must rise": lambda: Partition(good, cells, good).assign(good),
    }.items():
        with pytest.raises(ValueError, match=message):
            call()
