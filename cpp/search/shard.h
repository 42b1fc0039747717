// The directed top-k search of the default method.
#pragma once

#include <cstdint>
#include <vector>

#include "common/execution.h"
#include "search/descriptor_set.h"
#include "search/partition.h"

namespace cvpattern::search {

// Three (queries, k) tables: nearest first, ties by image and then feature. Missing entries are
// -1, -1 and kNoDistance.
struct Neighbours {
  std::vector<std::int32_t> image, feature, distance;
};

Neighbours no_neighbours(std::size_t entries);

struct SearchOptions {
  int k = 1;
  // Empty, or 128 indices: bin i of a query is taken from its bin permutation[i].
  Span<std::uint8_t> permutation;
  Hidden hidden{};  // of a shard, whose features are numbered in the order of their images' ids
};

// Exact search of one array. Every image is 0.
Neighbours nearest(Span<Descriptor> queries, Span<Descriptor> base, const SearchOptions& options,
                   const Execution& execution);

// The k nearest of two answers for the same queries. An entry that is in both counts once.
struct NeighboursView {
  const std::int32_t *image, *feature, *distance;
};
Neighbours merge(NeighboursView a, NeighboursView b, std::size_t queries, int k);

// Some images' features, listed by cell. Borrows the descriptors and adds four bytes to each.
// Searches may run concurrently.
class Shard {
 public:
  // cells[i] holds partition.assign(images[i].descriptors). Throws std::invalid_argument if it
  // cannot, or unless the ids are distinct and not negative.
  Shard(Partition partition, const std::vector<Image>& images,
        const std::vector<Span<std::int32_t>>& cells);

  // Looks in the `probes` nearest cells of each query, and never in the query's own image. Which
  // cells those are depends on the query and the partition alone, so answers of shards merge.
  Neighbours search(const DescriptorSet& queries, int probes, const SearchOptions& options,
                    const Execution& execution) const;

 private:
  Partition partition_;
  DescriptorSet set_;  // in order of id, so that numbers break ties as (image, feature) does
  Lists cells_;
};

}  // namespace cvpattern::search
