#include "search/top_k.h"

#include <algorithm>

#include "common/compiler.h"

namespace cvpattern::search {

Lists TopK::visits(std::size_t count) const {
  return make_lists(2 * count, [&](auto add) {
    for (std::size_t query = 0, queries = size(); query < queries; ++query) {
      for (int rank = 0; rank < k_ && number(query, rank) >= 0; ++rank) {
        add(number(query, rank) + (rank == 0 ? 0 : count), query);
      }
    }
  });
}

void offer(Block& block, const Queries& queries, Span<std::int32_t> visitors, std::size_t count,
           Key* keys, int k) {
  constexpr std::size_t kAhead = 2 * kTileRows;
  const auto keys_at = [&](std::size_t i) {
    return keys + static_cast<std::size_t>(visitors[i]) * k;
  };
  const auto row_at = [&](std::size_t i) {
    // Near the end of a cell, this looks ahead into the next one.
    if (const std::size_t ahead = i + kAhead; ahead < visitors.size()) {
      prefetch(queries.descriptors.data() + visitors[ahead]);
      prefetch_line(keys_at(ahead));
      prefetch_line(keys_at(ahead) + k - 1);
      if (!queries.images.empty()) prefetch_line(queries.images.data() + visitors[ahead]);
    }
    const std::int32_t query = visitors[i];
    // No offer beyond the last key can enter.
    return Row{&queries.descriptors[query],
               queries.images.empty() ? kNoGroup : queries.images[query],
               std::min(distance_of(keys_at(i)[k - 1]), kMaxDistance)};
  };
  if (block.pack()) block.find_nearest(count, k, row_at, keys_at);
}

TopK search_cells(const Queries& queries, const Lists& visitors, const DescriptorSet& set,
                  const Lists& cells, int k, const Execution& execution, Hidden hidden) {
  TopK best(queries.descriptors.size(), k);
  Block block;
  for (std::size_t visit = 0; visit < visitors.size(); ++visit) {
    const Span<std::int32_t> rows = visitors[visit];
    if (rows.empty()) continue;
    const Span<std::int32_t> onward(rows.data(), visitors.members.size() - visitors.starts[visit]);
    const auto flush = [&] {
      execution.poll();
      offer(block, queries, onward, rows.size(), best.keys(), k);
    };
    for (const Number number : cells[visit % cells.size()]) {
      if (hidden(number)) continue;
      const DescriptorSet::Entry entry = set[number];
      prefetch(entry.descriptor);
      if (block.add(entry.descriptor, entry.image, number)) flush();
    }
    flush();
  }
  return best;
}

TopK search_all(Span<Descriptor> queries, Span<Descriptor> base, int k,
                const Execution& execution) {
  return search_cells({queries, {}}, single_list(queries.size()), DescriptorSet(base),
                      single_list(base.size()), k, execution);
}

}  // namespace cvpattern::search
