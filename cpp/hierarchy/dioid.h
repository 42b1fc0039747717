// Matrices in the dioid ([0, infinity], min, max). Results are row-major.
#pragma once

#include <vector>

#include "hierarchy/network.h"

namespace cvpattern::hierarchy {

// Bouza's Eq. 8: entry (i, j) is the least, over k, of max(a(i, k), b(k, j)).
// Needs a.columns == b.rows.
std::vector<double> dioid_product(MatrixView a, MatrixView b, const Execution& execution);

// The limit of the powers: for each ordered pair, the least weight that the heaviest arc of a chain
// between them can have. This is directed single linkage. O(m log m + n^3 / 64) at worst.
std::vector<double> dioid_closure(Network network, const Execution& execution);

}  // namespace cvpattern::hierarchy
