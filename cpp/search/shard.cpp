#include "search/shard.h"

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "search/long_tasks.h"

namespace cvpattern::search {
namespace {

// Fetching a cell costs as much as comparing it with some dozens of queries, so a slice should
// bring this many to each. Beyond that, shorter slices stay in the cache.
constexpr std::size_t kVisitorsPerCell = 512;
constexpr std::size_t kShortSlice = 1 << 12, kLongSlice = 1 << 20;

// Copies and permutes the queries a slice at a time, and spells out what find(slice, serial) gives.
template <class Find>
Neighbours answer(const DescriptorSet& queries, const DescriptorSet& base, std::size_t longest,
                  const SearchOptions& options, const Execution& execution, Find&& find) {
  struct alignas(64) Aligned {
    Descriptor descriptor;
  };
  Neighbours found = no_neighbours(queries.size() * options.k);
  const auto task = [&](std::size_t first, std::size_t count, const Execution& serial) {
    std::vector<Aligned> copies(count);
    std::vector<std::int32_t> images(count);
    for (std::size_t i = 0; i < count; ++i) {
      const DescriptorSet::Entry query = queries[first + i];
      const Span<std::uint8_t> permutation = options.permutation;
      Descriptor copy = *query.descriptor;
      for (std::size_t bin = 0; bin < permutation.size(); ++bin) {
        copy[bin] = (*query.descriptor)[permutation[bin]];
      }
      copies[i].descriptor = copy;
      images[i] = query.image;
    }
    const TopK best = find(Queries{{&copies[0].descriptor, count}, images}, serial);
    for (std::size_t i = 0; i < count; ++i) {
      for (int rank = 0; rank < options.k && best.number(i, rank) >= 0; ++rank) {
        const DescriptorSet::Entry entry = base[best.number(i, rank)];
        const std::size_t at = (first + i) * options.k + rank;
        found.image[at] = entry.image;
        found.feature[at] = entry.feature;
        found.distance[at] = best.distance(i, rank);
      }
    }
  };
  for_slices(queries.size(), longest, execution, task);
  return found;
}

}  // namespace

Neighbours no_neighbours(std::size_t entries) {
  return {std::vector<std::int32_t>(entries, -1), std::vector<std::int32_t>(entries, -1),
          std::vector<std::int32_t>(entries, kNoDistance)};
}

Neighbours nearest(Span<Descriptor> queries, Span<Descriptor> base, const SearchOptions& options,
                   const Execution& execution) {
  return answer(DescriptorSet(queries), DescriptorSet(base), kShortSlice, options, execution,
                [&](const Queries& slice, const Execution& serial) {
                  return search_all(slice.descriptors, base, options.k, serial);
                });
}

Neighbours merge(NeighboursView a, NeighboursView b, std::size_t queries, int k) {
  Neighbours merged = no_neighbours(queries * k);
  for (std::size_t first = 0; first < queries * k; first += k) {
    for (std::size_t at = first, i = first, j = first; at < first + k; ++at) {
      const auto from_a = std::tie(a.distance[i], a.image[i], a.feature[i]);
      const auto from_b = std::tie(b.distance[j], b.image[j], b.feature[j]);
      std::tie(merged.distance[at], merged.image[at], merged.feature[at]) =
          std::min(from_a, from_b);
      i += from_a <= from_b;
      j += from_b <= from_a;
    }
  }
  return merged;
}

Shard::Shard(Partition partition, const std::vector<Image>& images,
             const std::vector<Span<std::int32_t>>& cells)
    : partition_(std::move(partition)), set_(std::vector<Image>{}) {
  if (cells.size() != images.size()) throw std::invalid_argument("each image needs its cells");
  std::vector<std::size_t> order(images.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(),
            [&](std::size_t a, std::size_t b) { return images[a].id < images[b].id; });
  std::vector<Image> sorted;
  for (const std::size_t i : order) {
    if (images[i].id <= (sorted.empty() ? -1 : sorted.back().id)) {
      throw std::invalid_argument("images must be distinct and not negative");
    }
    const auto known = [&](std::size_t cell) { return cell < partition_.cell_count(); };
    if (cells[i].size() != images[i].descriptors.size() ||
        !std::all_of(cells[i].begin(), cells[i].end(), known)) {
      throw std::invalid_argument("cells must hold one cell of the partition for each descriptor");
    }
    sorted.push_back(images[i]);
  }
  set_ = DescriptorSet(std::move(sorted));
  cells_ = make_lists(partition_.cell_count(), [&](auto add) {
    Number number = 0;
    for (const std::size_t i : order) {
      for (const std::int32_t cell : cells[i]) add(cell, number++);
    }
  });
}

Neighbours Shard::search(const DescriptorSet& queries, int probes, const SearchOptions& options,
                         const Execution& execution) const {
  probes = static_cast<int>(std::min<std::size_t>(probes, cells_.size()));
  const std::size_t longest =
      std::clamp(cells_.size() * kVisitorsPerCell / probes, kShortSlice, kLongSlice);
  return answer(queries, set_, longest, options, execution,
                [&](const Queries& slice, const Execution& serial) {
                  const Lists visitors =
                      partition_.probe(slice.descriptors, probes, serial).visits(cells_.size());
                  return search_cells(slice, visitors, set_, cells_, options.k, serial,
                                      options.hidden);
                });
}

}  // namespace cvpattern::search
