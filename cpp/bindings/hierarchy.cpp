#include <limits>

#include "bindings/arrays.h"
#include "hierarchy/dioid.h"
#include "hierarchy/forsyth.h"
#include "hierarchy/linkage.h"
#include "hierarchy/nonreciprocal.h"
#include "hierarchy/semi_reciprocal.h"
#include "hierarchy/thinning.h"

namespace cvpattern::bindings {
namespace {

using namespace hierarchy;

constexpr py::ssize_t kMaxNodes = std::numeric_limits<int>::max() / 2;

// The values are not read here: cvpattern.hierarchy checks them, in the one pass that it can
// afford.
MatrixView view(const Array<double>& matrix) {
  require(matrix.ndim() == 2 && std::max(matrix.shape(0), matrix.shape(1)) <= kMaxNodes,
          "the matrix must have two dimensions, each below 2^30");
  return {matrix.data(), static_cast<int>(matrix.shape(0)), static_cast<int>(matrix.shape(1))};
}

MatrixView square_view(const Array<double>& matrix) {
  const MatrixView square = view(matrix);
  require(square.rows == square.columns, "the matrix must be square");
  return square;
}

Network sparse_network(py::ssize_t size, const Array<int>& sources, const Array<int>& targets,
                       const Array<double>& weights) {
  require(0 <= size && size <= kMaxNodes, "a network must have fewer than 2^30 nodes");
  const auto from = rows<int>(sources, "sources"), to = rows<int>(targets, "targets");
  require(from.size() == to.size() && weights.size() == sources.size(),
          "sources, targets and weights must have one length");
  Network network{static_cast<int>(size), {}};
  network.arcs.reserve(from.size());
  bool valid = true;
  for (std::size_t k = 0; k < from.size(); ++k) {
    const Arc arc{from[k], to[k], weights.data()[k]};
    valid &=
        std::min(arc.from, arc.to) >= 0 && std::max(arc.from, arc.to) < size && arc.weight >= 0;
    if (arc.from != arc.to && arc.weight < kInfinity) network.arcs.push_back(arc);
  }
  require(valid, "arcs must join nodes of the network and have weights of at least 0");
  return network;
}

Array<double> to_matrix(std::vector<double> values, py::ssize_t rows, py::ssize_t columns) {
  return to_array<double>(std::move(values)).reshape({rows, columns});
}

// Binds function(network, arguments..., execution). It takes the arcs and leaves the network empty.
template <class... Arguments, class Function>
auto consuming(Function function) {
  return [function](Network& network, Arguments... arguments) {
    Network taken = std::move(network);
    return to_array<double>(without_gil(1, [&](const Execution& execution) {
      return function(std::move(taken), arguments..., execution);
    }));
  };
}

template <class Function>
auto reading_square(Function function) {
  return [function](const Array<double>& matrix) {
    const MatrixView square = square_view(matrix);
    return without_gil(1, [&](const Execution& execution) { return function(square, execution); });
  };
}

Array<double> product(const Array<double>& first, const Array<double>& second, int threads) {
  const MatrixView a = view(first), b = view(second);
  require(a.columns == b.rows, "the matrices' inner dimensions must agree");
  const auto call = [&](const Execution& execution) { return dioid_product(a, b, execution); };
  return to_matrix(without_gil(threads, call), a.rows, b.columns);
}

Array<double> dissimilarity(const Array<double>& vectors, int threads) {
  const MatrixView points = view(vectors);
  const auto call = [&](const Execution& execution) { return forsyth(points, execution); };
  return to_matrix(without_gil(threads, call), points.rows, points.rows);
}

// Unlike rows(), this admits infinite heights.
Span<Merge> merges_of(const Array<double>& linkage) {
  require(linkage.ndim() == 2 && linkage.shape(1) == 4, "the linkage must have shape (n, 4)");
  return {reinterpret_cast<const Merge*>(linkage.data()),
          static_cast<std::size_t>(linkage.shape(0))};
}

Array<double> heights(const Array<double>& linkage, int size, int threads) {
  const Span<Merge> merges = merges_of(linkage);
  require(size >= 0 && linkage.shape(0) == std::max(size, 1) - 1 && is_tree(merges),
          "the linkage must be a tree over `size` nodes");
  const auto call = [&](const Execution& execution) {
    return ultrametric(merges, size, execution);
  };
  return to_matrix(without_gil(threads, call), size, size);
}

}  // namespace

void bind_hierarchy(py::module_ module) {
  py::class_<Network>(module, "Network").def(py::init(&sparse_network));
  module.def("network_of", reading_square(network_of));
  module.def("thin", reading_square(thin));
  module.def("single_linkage", consuming(single_linkage));
  module.def("nonreciprocal_linkage", consuming(nonreciprocal_linkage));
  module.def("semi_reciprocal_linkage", consuming<int>(semi_reciprocal_linkage));
  module.def("closure", consuming(dioid_closure));
  module.def("product", &product);
  module.def("forsyth", &dissimilarity);
  module.def("is_tree", [](const Array<double>& linkage) { return is_tree(merges_of(linkage)); });
  module.def("ultrametric", &heights);
}

}  // namespace cvpattern::bindings
