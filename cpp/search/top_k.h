// The k nearest members of chosen cells: the one loop behind k-means, probing and shard search.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "common/execution.h"
#include "search/block.h"
#include "search/descriptor_set.h"
#include "search/kernel.h"
#include "search/lists.h"

namespace cvpattern::search {

// For each query, the k least (distance, number) pairs offered, whatever the order of offers.
class TopK {
 public:
  TopK(std::size_t queries, int k) : k_(k), keys_(queries * k, kNoKey) {}

  int k() const { return k_; }
  std::size_t size() const { return keys_.size() / k_; }
  // -1 and kNoDistance where fewer than k were offered.
  Number number(std::size_t query, int rank) const { return number_of(keys_[query * k_ + rank]); }
  std::int32_t distance(std::size_t query, int rank) const {
    return distance_of(keys_[query * k_ + rank]);
  }

  Key* keys() { return keys_.data(); }

  // Taking the numbers as `count` cells: visits in two rounds, of which the first takes each query
  // to its nearest cell. That sets tight limits, which halve the offers of the second.
  Lists visits(std::size_t count) const;

 private:
  int k_;
  std::vector<Key> keys_;
};

struct Queries {
  Span<Descriptor> descriptors;
  Span<std::int32_t> images;  // for each, an image whose features it never finds; or empty
};

// Packs what the block has gathered, and offers it to the first `count` of the `visitors`. The
// rest are fetched ahead. `keys` has the k least keys so far of each query.
void offer(Block& block, const Queries& queries, Span<std::int32_t> visitors, std::size_t count,
           Key* keys, int k);

// Compares the queries in visitors[v] with the set's features in cells[v % cells.size()].
// It goes cell by cell, so each feature is fetched once a round. Serial.
TopK search_cells(const Queries& queries, const Lists& visitors, const DescriptorSet& set,
                  const Lists& cells, int k, const Execution& execution, Hidden hidden = {});

// Compares every query with all of `base`. Serial.
TopK search_all(Span<Descriptor> queries, Span<Descriptor> base, int k, const Execution& execution);

}  // namespace cvpattern::search
