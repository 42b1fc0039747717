#pragma once

#include <cstddef>
#include <numeric>
#include <utility>
#include <vector>

namespace cvpattern {

// Union-find over 0..size-1. A set's root is its smallest member, whatever the order of joins.
class DisjointSets {
 public:
  explicit DisjointSets(std::size_t size = 0) : parent_(size) {
    std::iota(parent_.begin(), parent_.end(), 0);
  }

  // Adds a set of one and returns its member.
  int add() { return parent_.emplace_back(static_cast<int>(parent_.size())); }

  int find(int member) {
    while (parent_[member] != member) member = parent_[member] = parent_[parent_[member]];
    return member;
  }

  // False if the two were in one set already.
  bool join(int a, int b) {
    a = find(a);
    b = find(b);
    if (a > b) std::swap(a, b);
    parent_[b] = a;
    return a != b;
  }

 private:
  std::vector<int> parent_;
};

// For each of `count` nodes, the least node that the pairs connect it to.
template <class Pairs>
std::vector<int> connected_components(std::size_t count, const Pairs& pairs) {
  DisjointSets sets(count);
  for (const auto [a, b] : pairs) sets.join(a, b);
  std::vector<int> roots(count);
  for (std::size_t node = 0; node < count; ++node) roots[node] = sets.find(node);
  return roots;
}

}  // namespace cvpattern
