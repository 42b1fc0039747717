#include <algorithm>
#include <numeric>
#include <optional>
#include <tuple>

#include "bindings/arrays.h"
#include "search/kernel.h"
#include "search/lsh.h"
#include "search/partition.h"
#include "search/shard.h"

namespace cvpattern::bindings {
namespace {

using Bytes = Array<std::uint8_t>;
using Ints = Array<std::int32_t>;
using PartitionArrays = std::tuple<Bytes, Ints, Bytes, int>;  // branches, starts, centres, beam
using Tables = std::tuple<Ints, Ints, Ints>;                  // image, feature, distance

search::Partition partition_of(const PartitionArrays& arrays) {
  const auto& [branches, starts, centres, beam] = arrays;
  return {rows<Descriptor>(branches, "branches"), rows<std::int32_t>(starts, "starts"),
          rows<Descriptor>(centres, "centres"), beam};
}

std::vector<search::Image> images_of(const std::vector<Bytes>& descriptors,
                                     const std::vector<std::int32_t>& ids) {
  require(descriptors.size() == ids.size(), "images must hold one id for each array");
  std::vector<search::Image> images;
  images.reserve(ids.size());
  for (std::size_t i = 0; i < ids.size(); ++i) {
    images.push_back({rows<Descriptor>(descriptors[i], "descriptors"), ids[i]});
  }
  return images;
}

search::SearchOptions options_of(int k, const std::optional<Bytes>& permutation) {
  require(k >= 1, "k must be at least 1");
  if (!permutation) return {k, {}};
  const auto bins = rows<std::uint8_t>(*permutation, "permutation");
  require(bins.size() == kDescriptorSize &&
              *std::max_element(bins.begin(), bins.end()) < kDescriptorSize,
          "permutation must hold 128 indices below 128");
  return {k, bins};
}

py::tuple to_tables(search::Neighbours found, py::ssize_t k) {
  const auto table = [&](std::vector<std::int32_t>& values) {
    const auto count = static_cast<py::ssize_t>(values.size()) / k;
    return to_array<std::int32_t>(std::move(values)).reshape({count, k});
  };
  return py::make_tuple(table(found.image), table(found.feature), table(found.distance));
}

py::tuple nearest(const Bytes& queries, const Bytes& base, int k,
                  const std::optional<Bytes>& permutation, int threads) {
  const auto from = rows<Descriptor>(queries, "queries"), to = rows<Descriptor>(base, "base");
  const auto options = options_of(k, permutation);
  return to_tables(
      without_gil(threads, [&](auto& run) { return search::nearest(from, to, options, run); }), k);
}

py::tuple merge(const Tables& a, const Tables& b) {
  const Ints& model = std::get<0>(a);
  const auto data = [&](const Ints& table) {
    require(model.ndim() == 2 && table.ndim() == 2 && model.shape(1) > 0 &&
                table.shape(0) == model.shape(0) && table.shape(1) == model.shape(1),
            "neighbours to merge must have one shape, (n, k)");
    return table.data();
  };
  const auto view = [&](const auto&... tables) { return search::NeighboursView{data(tables)...}; };
  const auto first = std::apply(view, a), second = std::apply(view, b);
  const py::ssize_t count = model.shape(0), k = model.shape(1);
  return to_tables(without_gil(1, [&](auto&) { return search::merge(first, second, count, k); }),
                   k);
}

py::tuple train(const Bytes& sample, int branches, int cells, int threads) {
  const auto points = rows<Descriptor>(sample, "sample");
  require(!points.empty() && branches >= 1 && cells >= 1, "there is nothing to train");
  auto trained = without_gil(
      threads, [&](auto& run) { return search::train_partition(points, branches, cells, run); });
  return py::make_tuple(to_array<std::uint8_t>(std::move(trained.branches)),
                        to_array<std::int32_t>(std::move(trained.starts)),
                        to_array<std::uint8_t>(std::move(trained.centres)));
}

Ints assign(const PartitionArrays& arrays, const Bytes& descriptors, int threads) {
  const search::Partition partition = partition_of(arrays);
  const auto points = rows<Descriptor>(descriptors, "descriptors");
  return to_array<std::int32_t>(
      without_gil(threads, [&](auto& run) { return partition.assign(points, run); }));
}

py::array probe(const PartitionArrays& arrays, const Bytes& queries, int probes, int threads) {
  require(probes >= 1, "probes must be at least 1");
  const search::Partition partition = partition_of(arrays);
  const auto points = rows<Descriptor>(queries, "queries");
  auto cells =
      without_gil(threads, [&](auto& run) { return partition.probe_all(points, probes, run); });
  return to_array<std::int32_t>(std::move(cells)).reshape({queries.shape(0), py::ssize_t{probes}});
}

// Exact without a recall, and hashed with one.
py::tuple cosets(const std::vector<Bytes>& descriptors, std::int32_t limit,
                 std::optional<double> recall, std::size_t max_pairs, int threads) {
  require(limit >= 0, "limit must not be negative");
  require(!recall || (*recall > 0 && *recall < 1), "recall must lie between 0 and 1");
  std::vector<std::int32_t> ids(descriptors.size());
  std::iota(ids.begin(), ids.end(), 0);
  const search::DescriptorSet set(images_of(descriptors, ids));
  const search::CosetOptions options{std::min(limit, search::kMaxDistance), max_pairs};
  auto graph = without_gil(threads, [&](auto& run) {
    return recall ? search::lsh_cosets(set, options, *recall, run)
                  : search::exact_cosets(set, options, run);
  });
  return py::make_tuple(to_array<std::int64_t>(std::move(graph.indptr)),
                        to_array<std::int32_t>(std::move(graph.indices)),
                        to_array<std::int32_t>(std::move(graph.distances)));
}

// A shard, with references to the arrays that it borrows.
class HeldShard {
 public:
  HeldShard(PartitionArrays partition, std::vector<Bytes> descriptors,
            const std::vector<Ints>& cells, const std::vector<std::int32_t>& ids)
      : partition_(std::move(partition)), descriptors_(std::move(descriptors)) {
    const auto images = images_of(descriptors_, ids);
    search::Partition borrowed = partition_of(partition_);
    std::vector<Span<std::int32_t>> labels;
    labels.reserve(cells.size());
    for (const Ints& array : cells) labels.push_back(rows<std::int32_t>(array, "cells"));
    without_gil(1, [&](auto&) { shard_.emplace(std::move(borrowed), images, labels); });
  }

  py::tuple search(const std::vector<Bytes>& queries, const std::vector<std::int32_t>& ids, int k,
                   int probes, const std::optional<Bytes>& permutation, const Bytes& hidden,
                   int threads) const {
    require(probes >= 1, "probes must be at least 1");
    const search::DescriptorSet set(images_of(queries, ids));
    auto options = options_of(k, permutation);
    options.hidden = {rows<std::uint8_t>(hidden, "hidden")};
    return to_tables(
        without_gil(threads, [&](auto& run) { return shard_->search(set, probes, options, run); }),
        k);
  }

 private:
  PartitionArrays partition_;
  std::vector<Bytes> descriptors_;
  std::optional<search::Shard> shard_;
};

}  // namespace

void bind_search(py::module_ module) {
  module.def("simd_level", [] { return search::active_kernel().name; });
  module.def("nearest", nearest);
  module.def("merge", merge);
  module.def("train", train);
  module.def("assign", assign);
  module.def("probe", probe);
  module.def("cosets", cosets);
  py::class_<HeldShard>(module, "Shard")
      .def(py::init<PartitionArrays, std::vector<Bytes>, const std::vector<Ints>&,
                    const std::vector<std::int32_t>&>())
      .def("search", &HeldShard::search);
}

}  // namespace cvpattern::bindings
