// Asymmetric networks: nodes 0..size-1 and a dissimilarity for each ordered pair.
#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <vector>

#include "common/execution.h"

namespace cvpattern::hierarchy {

// The weight of an absent arc.
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

// A borrowed row-major matrix of values in [0, infinity].
struct MatrixView {
  const double* values;
  int rows, columns;

  const double* row(int i) const { return values + static_cast<std::size_t>(i) * columns; }
};

// A link between two different nodes, of finite weight.
struct Arc {
  int from, to;
  double weight;
};

struct Network {
  int size = 0;
  std::vector<Arc> arcs;
};

// The finite entries off the diagonal of a square matrix.
Network network_of(MatrixView matrix, const Execution& execution);

// Sorts by weight, a stretch at a time. `more` sees each stretch once it is in place, lightest
// first, and may return false to leave the rest unsorted.
void sort_arcs(std::vector<Arc>& arcs, const Execution& execution,
               const std::function<bool(const Arc* first, const Arc* last)>& more = {});

// Polls once in so many steps of a loop whose steps are too short to poll each.
class Pacer {
 public:
  explicit Pacer(const Execution& execution) : execution_(execution) {}

  void step(std::size_t work = 1) {
    work_ += work;
    if (work_ < kInterval) return;
    work_ = 0;
    execution_.poll();
  }

 private:
  static constexpr std::size_t kInterval = 1U << 16U;
  const Execution& execution_;
  std::size_t work_ = 0;
};

}  // namespace cvpattern::hierarchy
