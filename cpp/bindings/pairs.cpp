#include "bindings/arrays.h"
#include "pairs/wang_ma.h"

namespace cvpattern::bindings {
namespace {

py::list strong_subgraphs(const Array<float>& positions, const Array<float>& alphas, int rank,
                          float floor, double threshold, int min_size, int iterations,
                          int threads) {
  const auto matches = rows<Match>(positions, "matches");
  const auto scales = rows<float>(alphas, "scales");
  require(rank >= 1 && floor > 0 && min_size >= 1 && iterations >= 1,
          "rank, floor, min_size and iterations must be positive");
  const pairs::SubgraphOptions options{rank, floor, threshold, min_size, iterations};
  auto subgraphs = without_gil(threads, [&](const Execution& execution) {
    return pairs::strong_subgraphs(matches, scales, options, execution);
  });
  py::list found;
  for (pairs::Subgraph& subgraph : subgraphs) {
    found.append(py::make_tuple(subgraph.scale, subgraph.weight,
                                to_array<int>(std::move(subgraph.members))));
  }
  return found;
}

}  // namespace

void bind_pairs(py::module_ module) {
  module.def("strong_subgraphs", &strong_subgraphs, py::arg("matches"), py::arg("scales"),
             py::kw_only(), py::arg("rank"), py::arg("floor"), py::arg("threshold"),
             py::arg("min_size"), py::arg("iterations"), py::arg("threads"));
}

}  // namespace cvpattern::bindings
