// A k-means partition of descriptor space in two levels: branches, each of which owns some cells.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "common/execution.h"
#include "search/top_k.h"

namespace cvpattern::search {

// Borrows its arrays. Safe to use from any thread.
class Partition {
 public:
  // Branch b owns the cells from starts[b] to starts[b + 1]. A query looks for its cells in
  // its `beam` nearest branches. Throws std::invalid_argument if the arrays do not agree.
  Partition(Span<Descriptor> branches, Span<std::int32_t> starts, Span<Descriptor> centres,
            int beam);

  std::size_t cell_count() const { return centres_.size(); }

  // The `count` nearest cells that each query finds. Serial.
  TopK probe(Span<Descriptor> queries, int count, const Execution& execution) const {
    return probe(queries, count, beam_, execution);
  }

  // The same as a (queries, count) table, with -1 where there are fewer, on any number of threads.
  std::vector<std::int32_t> probe_all(Span<Descriptor> queries, int count,
                                      const Execution& execution) const {
    return probe_all(queries, count, beam_, execution);
  }

  // The nearest cell that each descriptor finds with half the beam: more gains no recall.
  std::vector<std::int32_t> assign(Span<Descriptor> descriptors, const Execution& execution) const {
    return probe_all(descriptors, 1, (beam_ + 1) / 2, execution);
  }

 private:
  TopK probe(Span<Descriptor> queries, int count, int beam, const Execution& execution) const;
  std::vector<std::int32_t> probe_all(Span<Descriptor> queries, int count, int beam,
                                      const Execution& execution) const;

  Span<Descriptor> branches_;
  DescriptorSet centres_;
  Lists cells_of_branch_;
  int beam_;
};

struct TrainedPartition {
  std::vector<Descriptor> branches;
  std::vector<std::int32_t> starts;
  std::vector<Descriptor> centres;
};

// About `cells` cells in at most `branches` branches, from a sample that is not empty. Integer
// arithmetic and a fixed seed make the answer the same everywhere. Branches that lie near each
// other get near numbers, so that a query's cells fall into few ranges.
TrainedPartition train_partition(Span<Descriptor> sample, int branches, int cells,
                                 const Execution& execution);

}  // namespace cvpattern::search
