#pragma once

#include <vector>

#include "hierarchy/network.h"

namespace cvpattern::hierarchy {

// Bouza's Eq. 3 and 4 between the rows of `points`, as a row-major square matrix. A point's nearest
// neighbour is the nearest that does not coincide with it.
std::vector<double> forsyth(MatrixView points, const Execution& execution);

}  // namespace cvpattern::hierarchy
