#pragma once

#include <vector>

#include "common/span.h"
#include "hierarchy/network.h"

namespace cvpattern::hierarchy {

// One row of SciPy's linkage matrix. Nodes are clusters 0..n-1, and row i forms cluster n + i.
struct Merge {
  double first, second, height, size;
};

// Single linkage of the arcs, whatever their direction: n - 1 merges, with parts that never meet
// merged at infinity. Merges of one height are ordered by their smallest nodes, so networks with
// the same ultrametric give the same rows.
std::vector<Merge> single_linkage(Network network, const Execution& execution);

// Whether each row merges two clusters that exist by then, unmerged, and gives their total size.
bool is_tree(Span<Merge> merges);

// The (size, size) matrix of the heights at which nodes first share a cluster.
std::vector<double> ultrametric(Span<Merge> merges, int size, const Execution& execution);

}  // namespace cvpattern::hierarchy
