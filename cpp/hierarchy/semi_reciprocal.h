#pragma once

#include <vector>

#include "hierarchy/linkage.h"
#include "hierarchy/network.h"

namespace cvpattern::hierarchy {

// Single linkage, where two nodes are as far apart as the worse of their best chains of at most
// `hops` arcs each way. One hop is reciprocal clustering. Memory is O(n + m) for any `hops`.
std::vector<Merge> semi_reciprocal_linkage(Network network, int hops, const Execution& execution);

}  // namespace cvpattern::hierarchy
