#include "pairs/wang_ma.h"

#include <algorithm>
#include <limits>
#include <numeric>

namespace cvpattern::pairs {
namespace {

constexpr float kUnlinked = std::numeric_limits<float>::infinity();
constexpr int kMaxFailures = 2;    // weak subgraphs at one scale before its search ends
constexpr int kMaxSubgraphs = 32;  // at one scale

double payoff(const std::vector<DirectedLink>& links, const std::vector<double>& shares) {
  double sum = 0;
  for (const DirectedLink& link : links) sum += link.weight * shares[link.to];
  return sum;
}

// Replicator dynamics: each node's share grows in proportion to its payoff against the others.
// It ends on a few tightly linked nodes; all that earn half as much as those make up the subgraph.
std::vector<int> replicate(const Digraph& graph, const std::vector<int>& nodes, int iterations) {
  std::vector<double> shares(graph.size()), next(graph.size());
  for (const int node : nodes) shares[node] = 1.0 / nodes.size();
  double mean = 0;
  for (int iteration = 0; iteration < iterations; ++iteration) {
    mean = 0;
    for (const int node : nodes) {
      next[node] = shares[node] > 1e-7 ? shares[node] * payoff(graph[node], shares) : 0;
      mean += next[node];
    }
    if (mean == 0) return {};
    double change = 0;
    for (const int node : nodes) {
      change += std::abs(next[node] / mean - shares[node]);
      shares[node] = next[node] / mean;
    }
    if (change < 1e-2) break;
  }
  std::vector<int> members;
  for (const int node : nodes) {
    if (payoff(graph[node], shares) >= mean / 2) members.push_back(node);
  }
  return members;
}

double average_weight(const Digraph& graph, const std::vector<int>& members) {
  std::vector<double> shares(graph.size());
  for (const int node : members) shares[node] = 1.0 / members.size();
  double average = 0;
  for (const int node : members) average += shares[node] * payoff(graph[node], shares);
  return average;
}

std::vector<Subgraph> peel(const Digraph& graph, float scale, const SubgraphOptions& options) {
  std::vector<Subgraph> found;
  std::vector<int> left(graph.size());
  std::iota(left.begin(), left.end(), 0);
  for (int failures = 0; failures < kMaxFailures && found.size() < kMaxSubgraphs;) {
    std::vector<int> members = replicate(graph, left, options.iterations);
    const auto taken = [&](int node) {
      return std::binary_search(members.begin(), members.end(), node);
    };
    left.erase(std::remove_if(left.begin(), left.end(), taken), left.end());
    const double weight = average_weight(graph, members);
    if (weight >= options.threshold && static_cast<int>(members.size()) >= options.min_size) {
      found.push_back({scale, weight, std::move(members)});
    } else {
      ++failures;
    }
  }
  return found;
}

}  // namespace

PairDistances::PairDistances(Span<Match> matches, const Execution& execution)
    : size_(matches.size()), in_a_(size_ * size_), in_b_(size_ * size_) {
  parallel_for(size_, execution, [&](std::size_t i, int) {
    for (std::size_t j = 0; j < size_; ++j) {
      const float a = norm(matches[i].a - matches[j].a), b = norm(matches[i].b - matches[j].b);
      in_a_[i * size_ + j] = a;
      in_b_[i * size_ + j] = a > 0 && b > 0 ? b : kUnlinked;
    }
  });
}

Digraph PairDistances::digraph(float scale, const SubgraphOptions& options) const {
  Digraph graph(size_);
  std::vector<float> weights(size_), ranked;
  for (std::size_t i = 0; i < size_; ++i) {
    for (std::size_t j = 0; j < size_; ++j) {
      weights[j] = std::abs(in_b_[i * size_ + j] - scale * in_a_[i * size_ + j]);
    }
    ranked.clear();
    std::copy_if(weights.begin(), weights.end(), std::back_inserter(ranked),
                 [](float weight) { return weight < kUnlinked; });
    if (ranked.empty()) continue;
    const auto nth = ranked.begin() + (std::min<std::size_t>(options.rank, ranked.size()) - 1);
    std::nth_element(ranked.begin(), nth, ranked.end());
    const float gamma = std::max(*nth, options.floor);
    for (std::size_t j = 0; j < size_; ++j) {
      const float z = weights[j] / gamma;
      if (z < 3) graph[i].push_back({static_cast<int>(j), std::exp(-z * z / 2) / gamma});
    }
  }
  return graph;
}

std::vector<Subgraph> strong_subgraphs(Span<Match> matches, Span<float> scales,
                                       const SubgraphOptions& options, const Execution& execution) {
  const PairDistances distances(matches, execution);
  std::vector<std::vector<Subgraph>> by_scale(scales.size());
  parallel_for(scales.size(), execution, [&](std::size_t k, int) {
    by_scale[k] = peel(distances.digraph(scales[k], options), scales[k], options);
  });
  std::vector<Subgraph> all;
  for (const auto& found : by_scale) all.insert(all.end(), found.begin(), found.end());
  return all;
}

}  // namespace cvpattern::pairs
