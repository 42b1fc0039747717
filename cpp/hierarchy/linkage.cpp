#include "hierarchy/linkage.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "common/disjoint_sets.h"

namespace cvpattern::hierarchy {

std::vector<Merge> single_linkage(Network network, const Execution& execution) {
  const int size = network.size;
  sort_arcs(network.arcs, execution);
  for (int node = 1; node < size; ++node) network.arcs.push_back({0, node, kInfinity});

  DisjointSets sets(size);
  std::vector<int> cluster(size), count(size, 1);  // of each root
  std::iota(cluster.begin(), cluster.end(), 0);
  std::vector<Merge> merges;
  std::vector<std::pair<int, int>> joins;  // a root, and a former root that it absorbed
  Pacer pacer(execution);
  for (auto arc = network.arcs.begin(); arc != network.arcs.end(); joins.clear()) {
    const double height = arc->weight;
    for (; arc != network.arcs.end() && arc->weight == height; ++arc) {
      pacer.step();
      const int a = sets.find(arc->from), b = sets.find(arc->to);
      if (sets.join(a, b)) joins.emplace_back(0, std::max(a, b));
    }
    for (auto& [root, absorbed] : joins) root = sets.find(absorbed);
    std::sort(joins.begin(), joins.end());
    for (const auto& [root, absorbed] : joins) {
      const double first = std::min(cluster[root], cluster[absorbed]);
      const double second = std::max(cluster[root], cluster[absorbed]);
      count[root] += count[absorbed];
      cluster[root] = size + static_cast<int>(merges.size());
      merges.push_back({first, second, height, static_cast<double>(count[root])});
    }
  }
  return merges;
}

bool is_tree(Span<Merge> merges) {
  std::vector<double> sizes(merges.size() + 1, 1);  // 0 once merged
  for (const Merge& merge : merges) {
    double total = 0;
    for (const double cluster : {merge.first, merge.second}) {
      if (!(cluster >= 0 && cluster < sizes.size() && cluster == std::floor(cluster))) return false;
      const double size = std::exchange(sizes[static_cast<std::size_t>(cluster)], 0);
      if (size == 0) return false;
      total += size;
    }
    if (total != merge.size) return false;
    sizes.push_back(total);
  }
  return true;
}

std::vector<double> ultrametric(Span<Merge> merges, int size, const Execution& execution) {
  if (size == 0) return {};
  // In the dendrogram's order of leaves, two nodes meet at the highest merge between them.
  const auto count = [&](int cluster) {
    return cluster < size ? 1 : static_cast<int>(merges[cluster - size].size);
  };
  std::vector<int> start(size + merges.size());
  std::vector<double> barrier(size);  // between a position and the one before it
  for (std::size_t row = merges.size(); row-- > 0;) {
    const auto first = static_cast<int>(merges[row].first);
    const auto second = static_cast<int>(merges[row].second);
    start[first] = start[size + row];
    start[second] = start[first] + count(first);
    barrier[start[second]] = merges[row].height;
  }
  std::vector<int> leaf(size);
  for (int node = 0; node < size; ++node) leaf[start[node]] = node;

  std::vector<double> heights(static_cast<std::size_t>(size) * size);
  parallel_for(size, execution, [&](std::size_t node, int) {
    double* row = heights.data() + node * size;
    double height = 0;
    for (int at = start[node] + 1; at < size; ++at) {
      row[leaf[at]] = height = std::max(height, barrier[at]);
    }
    height = 0;
    for (int at = start[node]; at > 0; --at) {
      row[leaf[at - 1]] = height = std::max(height, barrier[at]);
    }
  });
  return heights;
}

}  // namespace cvpattern::hierarchy
