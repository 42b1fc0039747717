#include "search/cosets.h"

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <string>

#include "search/lists.h"
#include "search/long_tasks.h"

namespace cvpattern::search {
namespace {

constexpr std::size_t kRowsBetweenPolls = 1 << 12;

[[noreturn]] void refuse(const std::string& pairs, std::size_t max_pairs) {
  throw std::length_error("epsilon matches " + pairs + " pairs of features, and memory holds " +
                          std::to_string(max_pairs) + ": lower epsilon or use fewer images");
}

}  // namespace

PairSet::PairSet(const DescriptorSet& set, const CosetOptions& options, const Execution& execution)
    : set_(set), options_(options), earlier_(set.size()) {
  const std::size_t size = set.size();
  if (size * size / 2 <= options.max_pairs) return;
  std::vector<Number> sample(std::min<std::size_t>(size / 128 + 1, kTileColumns));
  for (std::size_t i = 0; i < sample.size(); ++i) sample[i] = i * size / sample.size();
  Block block;
  block.load(set, sample);
  std::size_t hits = 0;
  block.find_all(
      size,
      [&](std::size_t i) {
        if (i % kRowsBetweenPolls == 0) execution.poll();
        return row(i);
      },
      [&](std::size_t, Number, std::int32_t) { ++hits; });
  const std::size_t expected = hits / sample.size() * size / 2;
  if (expected / 2 > options.max_pairs) {
    refuse("about " + std::to_string(expected), options.max_pairs);
  }
}

Row PairSet::row(Number number) const {
  const DescriptorSet::Entry entry = set_[number];
  return {entry.descriptor, entry.image, options_.limit};
}

void PairSet::compare(Span<Number> members, std::size_t first, Block& block,
                      const Execution& serial) {
  const std::size_t end = std::min<std::size_t>(first + kTileColumns, members.size());
  // Members of the last column's image, and those after them, pair with no column here.
  const Number last = members[end - 1];
  const Number image_start = last - set_[last].feature;
  const auto rows = std::lower_bound(members.begin(), members.end(), image_start) - members.begin();
  if (rows == 0) return;
  block.load(set_, members.subspan(first, end - first));
  block.find_all(
      rows,
      [&](std::size_t i) {
        if (i % kRowsBetweenPolls == kRowsBetweenPolls - 1) serial.poll();
        return row(members[i]);
      },
      [&](std::size_t i, Number column, std::int32_t distance) {
        if (members[i] < column) add(column, {members[i], distance});
      });
}

void PairSet::add(Number later, Edge earlier) {
  const std::lock_guard lock(locks_[later / kTileColumns % locks_.size()]);
  std::vector<Edge>& edges = earlier_[later];
  auto place = edges.end();
  if (!edges.empty() && edges.back().number >= earlier.number) {
    place = std::lower_bound(edges.begin(), edges.end(), earlier,
                             [](Edge a, Edge b) { return a.number < b.number; });
    if (place->number == earlier.number) return;
  }
  if (++count_ > options_.max_pairs) refuse("too many", options_.max_pairs);
  if (edges.empty()) {
    edges.reserve(8);
    place = edges.end();
  }
  edges.insert(place, earlier);
}

CosetGraph PairSet::graph(const Execution& execution) const {
  CosetGraph graph;
  graph.indptr.resize(earlier_.size() + 1);
  for (std::size_t later = 0; later < earlier_.size(); ++later) {
    graph.indptr[later + 1] += earlier_[later].size();
    for (const Edge edge : earlier_[later]) ++graph.indptr[edge.number + 1];
  }
  std::partial_sum(graph.indptr.begin(), graph.indptr.end(), graph.indptr.begin());
  graph.indices.resize(graph.indptr.back());
  graph.distances.resize(graph.indptr.back());
  std::vector<std::int64_t> next = graph.indptr;
  const auto append = [&](Number from, Number to, std::int32_t distance) {
    graph.indices[next[from]] = to;
    graph.distances[next[from]++] = distance;
  };
  for (std::size_t later = 0; later < earlier_.size(); ++later) {
    if (later % 64 == 0) execution.poll();
    for (const Edge edge : earlier_[later]) {
      append(later, edge.number, edge.distance);
      append(edge.number, later, edge.distance);
    }
  }
  return graph;
}

CosetGraph exact_cosets(const DescriptorSet& set, const CosetOptions& options,
                        const Execution& execution) {
  PairSet pairs(set, options, execution);
  const Lists all = single_list(set.size());
  const std::size_t blocks = (set.size() + kTileColumns - 1) / kTileColumns;
  for_long_tasks(blocks, execution, [&](std::size_t task, const Execution& serial) {
    Block block;
    pairs.compare(all[0], (blocks - 1 - task) * kTileColumns, block, serial);  // longest first
  });
  return pairs.graph(execution);
}

}  // namespace cvpattern::search
