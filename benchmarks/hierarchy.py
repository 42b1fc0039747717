"""Time nonreciprocal linkage: dense against SciPy's single linkage, and sparse with its memory."""

import argparse
import resource
import sys
from functools import partial

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import linkage as scipy_linkage
from scipy.spatial.distance import cdist, squareform

from cvpattern import hierarchy
from timing import call


def dense_networks(n, rng):
    yield "uniform weights", rng.random((n, n))
    yield "ten distinct weights", rng.integers(1, 11, (n, n)).astype(float)
    points = rng.random((n, 2))
    distances = cdist(points, points)
    yield "plane, noisy distances", distances * rng.uniform(1, 1.5, (n, n))
    yield "plane, a cost per source", distances + rng.random((n, 1))
    blobs = rng.random((8, 2))[rng.integers(8, size=n)] + rng.normal(0, 0.02, (n, 2))
    yield "eight blobs, Forsyth", hierarchy.forsyth(blobs)
    rank = rng.permutation(n)
    yield "nearly acyclic", rng.random((n, n)) + (rank[:, None] > rank)


def time_sparse(nodes, links, rng):
    ends = rng.integers(nodes, size=(2, links), dtype=np.int32)
    network = sparse.csr_array((rng.random(links), tuple(ends)), shape=(nodes, nodes))
    elapsed = call(partial(hierarchy.linkage, network), 1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak *= 1 if sys.platform == "darwin" else 1024
    print("| Sparse network | Seconds | Peak memory of the process, GB |\n|---|---|---|")
    print(f"| {nodes:,} nodes, {network.nnz:,} links | {elapsed:.1f} | {peak / 1e9:.2f} |\n")


def time_dense(nodes, repeats, rng):
    print(f"| Dense, {nodes:,} nodes | Nonreciprocal, ms | SciPy single, symmetrised, ms |")
    print("|---|---|---|")
    for name, network in dense_networks(nodes, rng):
        condensed = squareform(np.maximum(network, network.T), checks=False)
        ours = call(partial(hierarchy.linkage, network), repeats)
        theirs = call(partial(scipy_linkage, condensed, "single"), repeats)
        print(f"| {name} | {1000 * ours:.0f} | {1000 * theirs:.0f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dense-nodes", type=int, default=4000)
    parser.add_argument("--sparse-nodes", type=int, default=10**6, help="with ten links each")
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    rng = np.random.default_rng(0)
    time_sparse(arguments.sparse_nodes, 10 * arguments.sparse_nodes, rng)  # first, for its peak
    time_dense(arguments.dense_nodes, arguments.repeats, rng)


if __name__ == "__main__":
    main()
