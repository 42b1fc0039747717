#pragma once

#include <vector>

#include "common/execution.h"

namespace cvpattern::pruning {

// The greatest total of one-to-one choices from a row-major (size, size) table of weights: the
// Hungarian method with shortest augmenting paths, in O(size^3).
double best_assignment(const std::vector<double>& weights, int size, const Execution& execution);

}  // namespace cvpattern::pruning
