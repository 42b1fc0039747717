#include "hierarchy/semi_reciprocal.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "common/disjoint_sets.h"

namespace cvpattern::hierarchy {
namespace {

// One row at a time of a (min, max) power of a sparse network, by Bellman and Ford's rounds.
class ShortChains {
 public:
  explicit ShortChains(const Network& network, Pacer& pacer)
      : pacer_(pacer),
        starts_(network.size + 1),
        arcs_(network.arcs.size()),
        cost_(network.size, kInfinity) {
    for (const Arc& arc : network.arcs) ++starts_[arc.from];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (const Arc& arc : network.arcs) {
      pacer_.step();
      arcs_[--starts_[arc.from]] = arc;
    }
  }

  void search(int source, int hops) {
    for (const int node : reached_) cost_[node] = kInfinity;
    reached_ = improved_ = {source};
    cost_[source] = 0;
    for (int hop = 0; hop < hops && !improved_.empty(); ++hop) {
      std::sort(improved_.begin(), improved_.end());
      improved_.erase(std::unique(improved_.begin(), improved_.end()), improved_.end());
      frontier_.clear();
      for (const int node : improved_) frontier_.emplace_back(node, cost_[node]);
      improved_.clear();
      for (const auto& [node, cost] : frontier_) extend(node, cost);
    }
  }

  const std::vector<int>& reached() const { return reached_; }
  double cost(int node) const { return cost_[node]; }

 private:
  void extend(int node, double cost) {
    pacer_.step(1 + starts_[node + 1] - starts_[node]);
    for (std::size_t k = starts_[node]; k < starts_[node + 1]; ++k) {
      const Arc& arc = arcs_[k];
      const double extended = std::max(cost, arc.weight);
      if (extended >= cost_[arc.to]) continue;
      if (cost_[arc.to] == kInfinity) reached_.push_back(arc.to);
      cost_[arc.to] = extended;
      improved_.push_back(arc.to);
    }
  }

  Pacer& pacer_;
  std::vector<std::size_t> starts_;
  std::vector<Arc> arcs_;
  std::vector<double> cost_;
  std::vector<int> reached_, improved_;
  std::vector<std::pair<int, double>> frontier_;
};

void keep_spanning_forest(Network& network, const Execution& execution) {
  sort_arcs(network.arcs, execution);
  DisjointSets sets(network.size);
  std::vector<Arc> forest;
  for (const Arc& arc : network.arcs) {
    if (sets.join(arc.from, arc.to)) forest.push_back(arc);
  }
  network.arcs = std::move(forest);
}

}  // namespace

std::vector<Merge> semi_reciprocal_linkage(Network network, int hops, const Execution& execution) {
  Pacer pacer(execution);
  ShortChains out(network, pacer);
  for (Arc& arc : network.arcs) std::swap(arc.from, arc.to);
  ShortChains back(network, pacer);

  network.arcs.clear();
  for (int source = 0; source < network.size; ++source) {
    out.search(source, hops);
    back.search(source, hops);
    for (const int node : out.reached()) {
      const double weight = std::max(out.cost(node), back.cost(node));
      if (source < node && weight < kInfinity) network.arcs.push_back({source, node, weight});
    }
    if (network.arcs.size() / 8 > static_cast<std::size_t>(network.size)) {
      keep_spanning_forest(network, execution);
    }
  }
  return single_linkage(std::move(network), execution);
}

}  // namespace cvpattern::hierarchy
