#include "hierarchy/nonreciprocal.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "common/disjoint_sets.h"

namespace cvpattern::hierarchy {
namespace {

// Strong components by depth-first search, without recursion. It keeps its memory between calls.
class StrongComponents {
 public:
  // Afterwards leader(node) is one fixed node of each component.
  void find(int size, const Arc* first, const Arc* last, Pacer& pacer) {
    index_arcs(size, first, last, pacer);
    low_.assign(size, kUnseen);
    leader_.resize(size);
    for (int root = 0; root < size; ++root) {
      if (low_[root] == kUnseen) search(root, pacer);
    }
  }

  int leader(int node) const { return leader_[node]; }

 private:
  static constexpr int kUnseen = -1, kDone = std::numeric_limits<int>::max();

  struct Visit {
    int node, place;  // place in open_
    std::size_t next_arc;
  };

  void index_arcs(int size, const Arc* first, const Arc* last, Pacer& pacer) {
    starts_.assign(size + 1, 0);
    for (const Arc* arc = first; arc != last; ++arc) ++starts_[arc->from];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    targets_.resize(last - first);
    for (const Arc* arc = first; arc != last; ++arc) {
      pacer.step();
      targets_[--starts_[arc->from]] = arc->to;
    }
  }

  void enter(int node) {
    low_[node] = static_cast<int>(open_.size());
    path_.push_back({node, low_[node], starts_[node]});
    open_.push_back(node);
  }

  void search(int root, Pacer& pacer) {
    enter(root);
    while (!path_.empty()) {
      pacer.step();
      Visit& visit = path_.back();
      if (visit.next_arc < starts_[visit.node + 1]) {
        const int target = targets_[visit.next_arc];
        if (low_[target] == kUnseen) {
          enter(target);  // this arc is read again on the way back
        } else {
          low_[visit.node] = std::min(low_[visit.node], low_[target]);
          ++visit.next_arc;
        }
        continue;
      }
      if (low_[visit.node] == visit.place) {
        for (; static_cast<int>(open_.size()) > visit.place; open_.pop_back()) {
          low_[open_.back()] = kDone;
          leader_[open_.back()] = visit.node;
        }
      }
      path_.pop_back();
    }
  }

  std::vector<std::size_t> starts_;
  std::vector<int> targets_, low_, leader_, open_;
  std::vector<Visit> path_;
};

class Decomposition {
 public:
  Decomposition(int size, const Execution& execution) : pacer_(execution), sets_(size) {}

  // The arcs are sorted, and their ends index `nodes`. The ends of every arc are still apart at
  // height `floor` and together at `ceiling`; this finds the heights in between.
  void split(Arc* first, Arc* last, const std::vector<int>& nodes, double floor, double ceiling) {
    const auto up_to = [&](double weight) {
      return std::partition_point(first, last, [&](const Arc& a) { return a.weight <= weight; });
    };
    const Arc* low = up_to(floor);
    const Arc* high =
        std::partition_point(first, last, [&](const Arc& a) { return a.weight < ceiling; });
    if (low == high) {
      if (ceiling < kInfinity) join(first, last, nodes, ceiling);
      return;
    }
    const double median = low[(high - low) / 2].weight;
    components_.find(static_cast<int>(nodes.size()), first, up_to(median), pacer_);

    // Light arcs inside components go below the median. Arcs between components, contracted, go
    // above it. Heavy arcs inside components can change nothing.
    Arc* middle = first;
    crossing_.clear();
    for (const Arc* arc = first; arc != last; ++arc) {
      pacer_.step();
      const int from = components_.leader(arc->from), to = components_.leader(arc->to);
      if (from != to) {
        crossing_.push_back({from, to, arc->weight});
      } else if (arc->weight <= median) {
        *middle++ = *arc;
      }
    }
    Arc* end = std::copy(crossing_.begin(), crossing_.end(), middle);
    split(first, middle, renumber(first, middle, nodes), floor, median);
    split(middle, end, renumber(middle, end, nodes), median, ceiling);
  }

  // A forest whose single linkage is the hierarchy.
  std::vector<Arc> forest() && { return std::move(forest_); }

 private:
  void join(const Arc* arc, const Arc* last, const std::vector<int>& nodes, double height) {
    for (; arc != last; ++arc) {
      pacer_.step();
      const int from = nodes[arc->from], to = nodes[arc->to];
      if (sets_.join(from, to)) forest_.push_back({from, to, height});
    }
  }

  // Makes the arcs index the returned list of only those nodes that they touch.
  std::vector<int> renumber(Arc* arc, Arc* last, const std::vector<int>& nodes) {
    std::vector<int> touched;
    numbers_.assign(nodes.size(), -1);
    for (; arc != last; ++arc) {
      pacer_.step();
      for (int* end : {&arc->from, &arc->to}) {
        if (numbers_[*end] < 0) {
          numbers_[*end] = static_cast<int>(touched.size());
          touched.push_back(nodes[*end]);
        }
        *end = numbers_[*end];
      }
    }
    return touched;
  }

  Pacer pacer_;
  DisjointSets sets_;
  StrongComponents components_;
  std::vector<Arc> forest_, crossing_;
  std::vector<int> numbers_;
};

}  // namespace

std::vector<Merge> nonreciprocal_linkage(Network network, const Execution& execution) {
  sort_arcs(network.arcs, execution);
  std::vector<int> nodes(network.size);
  std::iota(nodes.begin(), nodes.end(), 0);
  Decomposition decomposition(network.size, execution);
  Arc* arcs = network.arcs.data();
  decomposition.split(arcs, arcs + network.arcs.size(), nodes, -kInfinity, kInfinity);
  network.arcs = std::move(decomposition).forest();
  return single_linkage(std::move(network), execution);
}

}  // namespace cvpattern::hierarchy
