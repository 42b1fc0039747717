#include "hierarchy/network.h"

#include <algorithm>
#include <utility>

namespace cvpattern::hierarchy {

Network network_of(MatrixView matrix, const Execution& execution) {
  Network network{matrix.rows, {}};
  for (int i = 0; i < matrix.rows; ++i) {
    execution.poll();
    const double* row = matrix.row(i);
    for (int j = 0; j < matrix.columns; ++j) {
      if (i != j && row[j] < kInfinity) network.arcs.push_back({i, j, row[j]});
    }
  }
  return network;
}

void sort_arcs(std::vector<Arc>& arcs, const Execution& execution,
               const std::function<bool(const Arc*, const Arc*)>& more) {
  constexpr std::ptrdiff_t kStretch = 1U << 18U;
  const auto lighter = [](const Arc& a, const Arc& b) { return a.weight < b.weight; };
  std::vector<std::pair<Arc*, Arc*>> pending{{arcs.data(), arcs.data() + arcs.size()}};
  while (!pending.empty()) {
    execution.poll();
    const auto [first, last] = pending.back();
    pending.pop_back();
    if (last - first > kStretch) {
      Arc* middle = first + (last - first) / 2;
      std::nth_element(first, middle, last, lighter);
      pending.emplace_back(middle, last);
      pending.emplace_back(first, middle);
    } else {
      std::sort(first, last, lighter);
      if (more && !more(first, last)) return;
    }
  }
}

}  // namespace cvpattern::hierarchy
