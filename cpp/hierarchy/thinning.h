#pragma once

#include "hierarchy/network.h"

namespace cvpattern::hierarchy {

// A network of a few arcs per node with the same nonreciprocal hierarchy as a square matrix, whose
// diagonal is ignored. It reads each entry about once and copies none, where listing and sorting
// all n^2 arcs would take a hundred times as long.
Network thin(MatrixView matrix, const Execution& execution);

}  // namespace cvpattern::hierarchy
