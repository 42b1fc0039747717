"""The searches beside FAISS, on the SIFT descriptors of some folders of JPEG images.

    python benchmarks/search.py FOLDER... [--threads N] [--descriptors N]

Some 500 photos hold a million descriptors. Set CVPATTERN_SIMD to time another kernel. Needs
faiss-cpu.
"""

import argparse
import os
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

# FAISS's OpenBLAS may not recognise the processor, and would then run at a third of its speed.
CPU = Path("/proc/cpuinfo")
if CPU.exists() and "avx512f" in CPU.read_text():
    os.environ.setdefault("OPENBLAS_CORETYPE", "SkylakeX")

import faiss  # noqa: E402
import numpy as np  # noqa: E402

import cvpattern  # noqa: E402
from cvpattern import neighbours  # noqa: E402
from cvpattern.runtime import Runner  # noqa: E402
from timing import header, row  # noqa: E402

EPSILON = 200
K = 10
SAMPLE = 10_000  # queries on which recall is measured and FAISS's IVF is timed


def timed(call, repeats=1):
    """The least time of some calls, and the answer."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        answer = call()
        times.append(time.perf_counter() - start)
    return min(times), answer


def first(images, total):
    """The first `total` features, from three images or more."""
    taken, left = [], total
    for image in images:
        if count := min(len(image), left, total // 3):
            taken.append(cvpattern.Features(image.keypoints[:count], image.descriptors[:count]))
            left -= count
    return taken


def faiss_range(images):
    vectors = np.vstack([image.descriptors for image in images]).astype(np.float32)
    index = faiss.IndexFlatL2(128)
    index.add(vectors)
    return partial(index.range_search, vectors, EPSILON**2 + 0.5)


def compare_exact(images, threads):
    header("Exact co-sets", "Descriptors", "Pairs", "cvpattern, ms", "FAISS flat, ms", "Ratio")
    for total, repeats in (3_000, 30), (40_000, 3):
        part = first(images, total)
        ours, graph = timed(partial(cvpattern.cosets, part, threads=threads), repeats)
        theirs, _ = timed(faiss_range(part), repeats)
        times = f"{1e3 * ours:.1f}", f"{1e3 * theirs:.1f}", f"{theirs / ours:.1f}x"
        row(f"{graph.starts[-1]:,}", f"{len(graph.indices) // 2:,}", *times)


def compare_hashing(images, threads):
    header("Co-sets by hashing", "Descriptors", "Exact, s", "LSH, s", "Pairs found")
    for total in 40_000, 200_000:
        search = partial(cvpattern.cosets, first(images, total), threads=threads)
        exact_time, exact = timed(search)
        hashed_time, hashed = timed(partial(search, search="lsh"))
        share = len(hashed.indices) / max(len(exact.indices), 1)
        row(f"{exact.starts[-1]:,}", f"{exact_time:.2f}", f"{hashed_time:.2f}", f"{share:.1%}")


class Collection:
    """RootSIFT descriptors, with the exact neighbours in other images of a sample of them."""

    def __init__(self, images, threads):
        self.threads = threads
        self.arrays = [self.root_sift(image.descriptors) for image in images]
        self.stacked = np.vstack(self.arrays)
        self.ids = range(len(images))
        self.starts = np.cumsum([0, *map(len, images)])
        self.owner = np.repeat(self.ids, np.diff(self.starts))
        self.sample = self.spread(min(SAMPLE, len(self.stacked)))
        queries = [self.stacked[self.sample[self.owner[self.sample] == i]] for i in self.ids]
        one_cell = neighbours.train(self.stacked[:0], 0)
        exact = self.shard(one_cell).search(queries, self.ids, K, threads=threads)
        self.truth = self.numbers(exact)
        self.distinctive = exact.distance < 0.75**2 * exact.distance[:, -1:]
        self.radius = float(np.percentile(exact.distance[self.distinctive], 97)) ** 0.5

    @staticmethod
    def root_sift(raw):
        unit = np.sqrt(raw / raw.sum(axis=1, keepdims=True).clip(1))
        return np.rint(512 * unit).clip(0, 255).astype(np.uint8)

    def spread(self, count):
        return np.linspace(0, len(self.stacked) - 1, count).astype(int)

    def numbers(self, found):
        return np.where(found.image < 0, -1, self.starts[found.image] + found.feature)

    def shard(self, partition):
        cells = partition.assign(self.stacked, threads=self.threads)
        return neighbours.Shard(
            partition, self.arrays, np.split(cells, self.starts[1:-1]), self.ids
        )

    def search(self, probes):
        """Everything from training to the neighbours of every descriptor."""
        total = len(self.stacked)
        sample = self.stacked[self.spread(neighbours.sample_size(total))]
        partition = neighbours.train(sample, total, threads=self.threads)
        shard = self.shard(replace(partition, probes=probes or partition.probes))
        return shard.search(self.arrays, self.ids, K, threads=self.threads)

    def recall(self, found):
        """Of the sample's distinctive matches, and of all its K nearest."""
        hit = (self.truth[:, :, None] == found[:, None, :]).any(axis=2)
        return f"{hit[self.distinctive].mean():.3f}", f"{hit.mean():.3f}"

    def report_hashing(self):
        """E2LSH at the radius that holds 97% of the sample's distinctive matches."""
        images = [cvpattern.Features(np.ones((len(a), 4)), a) for a in self.arrays]
        search = partial(cvpattern.cosets, images, search="lsh", threads=self.threads)
        seconds, graph = timed(partial(search, epsilon=self.radius))
        cosets = [graph.indices[graph.indptr[q] : graph.indptr[q + 1]] for q in self.sample]
        found = [np.where(np.isin(t, c), t, -1) for t, c in zip(self.truth, cosets, strict=True)]
        row(f"E2LSH, radius {self.radius:.0f}", f"{seconds:.2f}", *self.recall(np.array(found)))

    def report(self, label, probes=None):
        seconds, found = timed(partial(self.search, probes))
        row(label, f"{seconds:.2f}", *self.recall(self.numbers(found)[self.sample]))


def faiss_ivf(vectors, cells):
    index = faiss.index_factory(128, f"IVF{cells},Flat")
    index.cp.niter, index.cp.max_points_per_centroid = 5, 40
    index.train(vectors)
    index.add(vectors)
    return index


def compare_top_k(images, threads):
    collection = Collection(images, threads)
    total = len(collection.stacked)
    columns = "Seconds, with building", "Recall of matches", f"Recall of the {K} nearest"
    header(f"Top {K} of {total:,} descriptors", "Search", *columns)
    for probes in 6, 24:
        collection.report(f"cvpattern, {probes} probes", probes)
    collection.report("cvpattern, default")
    collection.report_hashing()
    vectors, cells = collection.stacked.astype(np.float32), int(2 * total**0.5)
    building, index = timed(partial(faiss_ivf, vectors, cells))
    queries = vectors[collection.sample]
    for index.nprobe in 4, 8, 16:
        seconds, _ = timed(partial(index.search, queries, K))
        # FAISS cannot leave out a query's own image, so its recall is taken from a longer list.
        recall = collection.recall(index.search(queries, 10 * K)[1])
        seconds = building + seconds * total / len(queries)
        row(f"FAISS IVF{cells}, {index.nprobe} probes", f"{seconds:.2f}", *recall)
    print(f"\nFAISS's search time is scaled up from {len(queries):,} queries.")

    header("Growth", "Descriptors", *columns)
    for part in total // 10, total // 3:
        Collection(first(images, part), threads).report(f"{part:,}")
    collection.report(f"{total:,}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--descriptors", type=int, default=10**6)
    args = parser.parse_args()
    paths = [path for folder in args.folders for path in sorted(folder.glob("*.jpg"))]
    images = []
    for image in Runner().map("Reading", cvpattern.extract, paths, len(paths)):
        images.append(image)
        if sum(map(len, images)) >= args.descriptors:
            break
    if len(images) < 3:
        parser.error("the folders must hold three JPEG images or more")
    images = first(images, args.descriptors)
    faiss.omp_set_num_threads(args.threads)
    print(f"Kernel: {neighbours.simd_level()}. Threads: {args.threads}. FAISS {faiss.__version__}.")
    compare_exact(images, args.threads)
    compare_hashing(images, args.threads)
    compare_top_k(images, args.threads)


if __name__ == "__main__":
    main()
