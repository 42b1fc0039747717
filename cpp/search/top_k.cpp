#include "search/top_k.h"

#include "common/compiler.h"
#include "search/block.h"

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

TopK search_cells(const Queries& queries, const Lists& visitors, const DescriptorSet& set,
                  const Lists& cells, int k, const Execution& execution) {
  constexpr std::size_t kAhead = 2 * kTileRows;
  TopK best(queries.descriptors.size(), k);
  Block block;
  for (std::size_t visit = 0; visit < visitors.size(); ++visit) {
    const Span<std::int32_t> rows = visitors[visit];
    if (rows.empty()) continue;
    const auto row_at = [&](std::size_t i) {
      // Near the end of a cell, this looks ahead into the next one.
      if (const std::size_t ahead = visitors.starts[visit] + i + kAhead;
          ahead < visitors.members.size()) {
        const std::int32_t next = visitors.members[ahead];
        prefetch(&queries.descriptors[next]);
        best.prefetch(next);
        if (!queries.images.empty()) prefetch_line(&queries.images[next]);
      }
      const std::int32_t query = rows[i];
      return Row{&queries.descriptors[query],
                 queries.images.empty() ? kNoGroup : queries.images[query], best.limit(query)};
    };
    const Span<Number> members = cells[visit % cells.size()];
    for (std::size_t first = 0; first < members.size(); first += kTileColumns) {
      execution.poll();
      const std::size_t count = std::min<std::size_t>(kTileColumns, members.size() - first);
      block.load(set, members.subspan(first, count));
      block.find_nearest(rows.size(), k, row_at, [&](std::size_t i) { return best.keys(rows[i]); });
    }
  }
  return best;
}

TopK search_all(Span<Descriptor> queries, Span<Descriptor> base, int k,
                const Execution& execution) {
  return search_cells({queries, {}}, single_list(queries.size()), DescriptorSet(base),
                      single_list(base.size()), k, execution);
}

}  // namespace cvpattern::search
