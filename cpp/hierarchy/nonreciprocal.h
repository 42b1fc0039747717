#pragma once

#include <vector>

#include "hierarchy/linkage.h"
#include "hierarchy/network.h"

namespace cvpattern::hierarchy {

// Nonreciprocal clustering (Bouza's Eq. 1): the clusters at height h are the strong components of
// the arcs of weight <= h. O(m log n), after Tarjan, "An improved algorithm for hierarchical
// clustering using strong components" (1983).
std::vector<Merge> nonreciprocal_linkage(Network network, const Execution& execution);

}  // namespace cvpattern::hierarchy
