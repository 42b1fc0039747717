#include <algorithm>
#include <functional>
#include <tuple>

#include "bindings/arrays.h"
#include "common/disjoint_sets.h"
#include "pruning/group_matching.h"

namespace cvpattern::bindings {
namespace {

using Ints = Array<std::int32_t>;
using LayoutArrays = std::tuple<Array<float>, Ints>;              // keypoints, starts
using GraphArrays = std::tuple<Array<std::int64_t>, Ints, Ints>;  // indptr, indices, distances
using Scoring = std::tuple<int, int, double>;                     // k, score, alpha

template <class T>
bool divides(Span<T> starts, std::size_t total) {
  return !starts.empty() && starts[0] == 0 && std::is_sorted(starts.begin(), starts.end()) &&
         static_cast<std::size_t>(starts[starts.size() - 1]) == total;
}

bool all_below(const Ints& indices, std::size_t count) {
  return std::all_of(indices.data(), indices.data() + indices.size(),
                     [&](std::size_t index) { return index < count; });
}

pruning::Layout layout_of(const LayoutArrays& arrays) {
  const pruning::Layout layout{rows<Keypoint>(std::get<0>(arrays), "keypoints"),
                               rows<std::int32_t>(std::get<1>(arrays), "starts")};
  require(divides(layout.starts, layout.keypoints.size()), "starts must divide the keypoints");
  return layout;
}

pruning::Cosets cosets_of(const GraphArrays& arrays, std::size_t count) {
  const auto& [indptr, indices, distances] = arrays;
  const pruning::Cosets cosets{rows<std::int64_t>(indptr, "indptr"),
                               rows<std::int32_t>(indices, "indices"),
                               rows<std::int32_t>(distances, "squared_distances")};
  require(cosets.indptr.size() == count + 1 && divides(cosets.indptr, cosets.indices.size()),
          "the graph's indptr must divide its indices among the features");
  require(all_below(indices, count), "the graph's indices must be numbers of features");
  require(cosets.distances.size() == cosets.indices.size() && all_below(distances, 1U << 31),
          "the graph must have a distance, not negative, for each index");
  bool ascending = true;
  for (std::size_t feature = 0; feature < count; ++feature) {
    const Span<std::int32_t> row = cosets[feature];
    ascending &= std::adjacent_find(row.begin(), row.end(), std::greater_equal<>()) == row.end();
  }
  require(ascending, "the graph's indices must ascend in each row");
  return cosets;
}

Span<std::uint8_t> centres_of(const Array<bool>& flags, const pruning::Layout& layout) {
  const std::size_t count = rows<bool>(flags, "centres").size();
  require(count == layout.keypoints.size(), "centres must hold one flag for each feature");
  return {reinterpret_cast<const std::uint8_t*>(flags.data()), count};
}

pruning::MatchOptions options_of(const Scoring& scoring) {
  const auto [k, score, alpha] = scoring;
  require(k >= 1 && score >= 0 && score <= 2 && alpha > 0, "k, score or alpha is out of range");
  return {k, static_cast<pruning::Score>(score), alpha};
}

Span<pruning::GroupPair> pairs_of(const Ints& pairs, std::size_t count) {
  require(all_below(pairs, count), "pairs must hold numbers of features");
  return rows<pruning::GroupPair>(pairs, "pairs");
}

Ints spatial_groups(const LayoutArrays& arrays, const Array<bool>& flags, int k, int threads) {
  require(k >= 1, "k must be at least 1");
  const auto layout = layout_of(arrays);
  const auto centres = centres_of(flags, layout);
  return to_array<std::int32_t>(without_gil(threads, [&](auto& run) {
    return pruning::spatial_groups(layout, centres, k, run).members;
  }));
}

Ints match_groups(const LayoutArrays& arrays, const GraphArrays& graph, const Array<bool>& flags,
                  const Scoring& scoring, double threshold, int partners, int threads) {
  require(threshold > 0 && partners >= 1, "threshold and partners must be positive");
  const auto layout = layout_of(arrays);
  const auto cosets = cosets_of(graph, layout.keypoints.size());
  const auto centres = centres_of(flags, layout);
  const auto options = options_of(scoring);
  return to_array<std::int32_t>(without_gil(threads, [&](auto& run) {
    return pruning::match_groups(layout, cosets, centres, options, threshold, partners, run);
  }));
}

Array<double> score_groups(const LayoutArrays& arrays, const GraphArrays& graph, const Ints& asked,
                           const Scoring& scoring, int threads) {
  const auto layout = layout_of(arrays);
  const auto cosets = cosets_of(graph, layout.keypoints.size());
  const auto pairs = pairs_of(asked, layout.keypoints.size());
  const auto options = options_of(scoring);
  return to_array<double>(without_gil(threads, [&](auto& run) {
    return pruning::score_groups(layout, cosets, pairs, options, run);
  }));
}

Ints components(std::size_t count, const Ints& joined) {
  return to_array<std::int32_t>(connected_components(count, pairs_of(joined, count)));
}

}  // namespace

void bind_pruning(py::module_ module) {
  module.def("spatial_groups", spatial_groups);
  module.def("match_groups", match_groups);
  module.def("score_groups", score_groups);
  module.def("components", components);
}

}  // namespace cvpattern::bindings
