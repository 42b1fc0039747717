// Yuan et al.'s co-sets: every pair of features of different images within a distance.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <vector>

#include "common/execution.h"
#include "search/block.h"
#include "search/descriptor_set.h"

namespace cvpattern::search {

struct CosetOptions {
  std::int32_t limit = 0;     // squared distance, inclusive; at most kMaxDistance
  std::size_t max_pairs = 0;  // an answer with more throws std::length_error
};

// Symmetric, in compressed rows with ascending indices.
struct CosetGraph {
  std::vector<std::int64_t> indptr;
  std::vector<Number> indices;
  std::vector<std::int32_t> distances;  // squared
};

// Gathers the pairs of a set whose image ids ascend.
class PairSet {
 public:
  // Throws at once if a sample shows that the answer is far too large.
  PairSet(const DescriptorSet& set, const CosetOptions& options, const Execution& execution);

  // Adds the pairs that join one of kTileColumns members, from `first`, to an earlier member.
  // `members` ascend. Threads may call this at once, and may find a pair more than once.
  void compare(Span<Number> members, std::size_t first, Block& block, const Execution& serial);

  CosetGraph graph(const Execution& execution) const;

 private:
  struct Edge {
    Number number;
    std::int32_t distance;
  };

  Row row(Number number) const;
  void add(Number later, Edge earlier);

  const DescriptorSet& set_;
  CosetOptions options_;
  std::vector<std::vector<Edge>> earlier_;  // for each feature, ascending
  std::array<std::mutex, 64> locks_;        // each guards runs of kTileColumns features
  std::atomic<std::size_t> count_{0};
};

CosetGraph exact_cosets(const DescriptorSet& set, const CosetOptions& options,
                        const Execution& execution);

}  // namespace cvpattern::search
