#include "search/partition.h"

#include <algorithm>
#include <array>
#include <functional>
#include <stdexcept>

#include "common/random.h"
#include "search/long_tasks.h"

namespace cvpattern::search {
namespace {

constexpr int kIterations = 6;
constexpr std::size_t kSamplesPerBranch = 256;

// One point from each of `count` equal stretches.
std::vector<Descriptor> spread_sample(Span<Descriptor> points, std::size_t count) {
  Random random(count);
  std::vector<Descriptor> chosen(count);
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t first = points.size() * i / count;
    chosen[i] = points[first + random.below(points.size() * (i + 1) / count - first)];
  }
  return chosen;
}

std::vector<std::int32_t> nearest_centres(Span<Descriptor> points, Span<Descriptor> centres,
                                          const Execution& execution) {
  const std::vector<std::int32_t> starts{0, static_cast<std::int32_t>(centres.size())};
  return Partition(centres.subspan(0, 1), starts, centres, 1).assign(points, execution);
}

Descriptor mean(Span<Descriptor> points, Span<std::int32_t> members) {
  std::array<std::uint64_t, kDescriptorSize> sums{};
  for (const std::int32_t member : members) {
    for (int i = 0; i < kDescriptorSize; ++i) sums[i] += points[member][i];
  }
  Descriptor centre;
  for (int i = 0; i < kDescriptorSize; ++i) {
    centre[i] = static_cast<std::uint8_t>((sums[i] + members.size() / 2) / members.size());
  }
  return centre;
}

// Lloyd's iterations. A centre that is left without points is dropped.
std::vector<Descriptor> k_means(Span<Descriptor> points, std::size_t k,
                                const Execution& execution) {
  std::vector<Descriptor> centres = spread_sample(points, std::min(k, points.size()));
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    const Lists clusters =
        lists_by_label(centres.size(), nearest_centres(points, centres, execution));
    centres.clear();
    for (std::size_t i = 0; i < clusters.size(); ++i) {
      if (!clusters[i].empty()) centres.push_back(mean(points, clusters[i]));
    }
  }
  return centres;
}

// Parts the points into two compact halves, and each half likewise.
void order_by_halves(Descriptor* points, std::size_t count) {
  if (count < 3) return;
  const std::size_t half = count / 2;
  const Lists all = single_list(count);
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    const Descriptor low = mean({points, count}, all[0].subspan(0, half));
    const Descriptor high = mean({points, count}, all[0].subspan(half, count - half));
    const auto side = [&](const Descriptor& p) {
      return squared_distance(p, low) - squared_distance(p, high);
    };
    std::stable_sort(points, points + count,
                     [&](const Descriptor& p, const Descriptor& q) { return side(p) < side(q); });
  }
  order_by_halves(points, half);
  order_by_halves(points + half, count - half);
}

}  // namespace

Partition::Partition(Span<Descriptor> branches, Span<std::int32_t> starts, Span<Descriptor> centres,
                     int beam)
    : branches_(branches),
      centres_(centres),
      cells_of_branch_(single_list(centres.size())),
      beam_(static_cast<int>(std::min<std::size_t>(beam, branches.size()))) {
  if (branches.empty() || starts.size() != branches.size() + 1 || starts[0] != 0 ||
      static_cast<std::size_t>(starts[branches.size()]) != centres.size() ||
      std::adjacent_find(starts.begin(), starts.end(), std::greater_equal<>()) != starts.end()) {
    throw std::invalid_argument("starts must rise from 0 to the number of centres, once a branch");
  }
  if (beam < 1) throw std::invalid_argument("beam must be at least 1");
  cells_of_branch_.starts.assign(starts.begin(), starts.end());
}

TopK Partition::probe(Span<Descriptor> queries, int count, int beam,
                      const Execution& execution) const {
  const Lists visitors =
      branches_.size() == 1
          ? single_list(queries.size())
          : search_all(queries, branches_, beam, execution).visits(branches_.size());
  return search_cells({queries, {}}, visitors, centres_, cells_of_branch_, count, execution);
}

std::vector<std::int32_t> Partition::probe_all(Span<Descriptor> queries, int count, int beam,
                                               const Execution& execution) const {
  std::vector<std::int32_t> cells(queries.size() * count);
  for_slices(queries.size(), 1 << 14, execution,
             [&](std::size_t first, std::size_t size, const Execution& serial) {
               TopK best = probe(queries.subspan(first, size), count, beam, serial);
               std::transform(best.keys(), best.keys() + size * count, &cells[first * count],
                              number_of);
             });
  return cells;
}

TrainedPartition train_partition(Span<Descriptor> sample, int branches, int cells,
                                 const Execution& execution) {
  std::vector<Descriptor> upper =
      k_means(spread_sample(sample, std::min(sample.size(), branches * kSamplesPerBranch)),
              branches, execution);
  order_by_halves(upper.data(), upper.size());
  const Lists members = lists_by_label(upper.size(), nearest_centres(sample, upper, execution));
  std::vector<std::vector<Descriptor>> lower(upper.size());
  parallel_for(upper.size(), execution, [&](std::size_t branch, int) {
    std::vector<Descriptor> points;
    for (const std::int32_t member : members[branch]) points.push_back(sample[member]);
    if (points.empty()) return;
    const std::size_t share = (points.size() * cells + sample.size() / 2) / sample.size();
    lower[branch] = k_means(points, std::max<std::size_t>(share, 1), {});
  });
  TrainedPartition trained{{}, {0}, {}};
  for (std::size_t branch = 0; branch < upper.size(); ++branch) {
    if (lower[branch].empty()) continue;
    trained.branches.push_back(upper[branch]);
    trained.centres.insert(trained.centres.end(), lower[branch].begin(), lower[branch].end());
    trained.starts.push_back(static_cast<std::int32_t>(trained.centres.size()));
  }
  return trained;
}

}  // namespace cvpattern::search
