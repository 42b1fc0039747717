#include "search/lsh.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "common/numbers.h"
#include "common/random.h"
#include "search/lists.h"
#include "search/long_tasks.h"

namespace cvpattern::search {
namespace {

constexpr int kMaxHashes = 31;  // with the origin, two panels
constexpr double kSpread = 32;  // a unit normal's size in bytes

// The bucket of each feature, among `buckets`. With o the byte 128 in every bin,
// |d - o|^2 - |d - (o + a)|^2 = 2 a.d + constant, so the distance kernel gives the projections.
std::vector<std::int32_t> hash_all(const DescriptorSet& set, const LshPlan& plan, int table,
                                   std::size_t buckets, Block& block, const Execution& serial) {
  Random random(Random(table).next());
  std::vector<Descriptor> axes(plan.hashes + 1);
  std::vector<double> shifts(axes.size());
  std::vector<std::uint64_t> factors(axes.size());
  axes[0].fill(128);
  for (int hash = 1; hash <= plan.hashes; ++hash) {
    for (std::uint8_t& bin : axes[hash]) {
      bin = std::clamp(std::lround(128 + kSpread * random.normal()), 0L, 255L);
    }
    shifts[hash] = kMaxDistance + random.uniform();  // positive, so that truncation is a floor
    factors[hash] = random.next();
  }
  const Lists columns = single_list(axes.size());
  block.load(DescriptorSet(axes), columns[0]);

  const double scale = 1 / (2 * kSpread * plan.width);
  std::vector<std::int32_t> labels(set.size());
  std::int32_t to_origin = 0;
  std::uint64_t key = 0;
  block.find_all(
      set.size(),
      [&](std::size_t i) {
        if (i % 4096 == 0) serial.poll();
        return Row{set[i].descriptor, kNoGroup, kMaxDistance};
      },
      [&](std::size_t i, Number hash, std::int32_t distance) {
        if (hash == 0) to_origin = distance, key = 0;
        const auto slot = static_cast<std::int64_t>((to_origin - distance) * scale + shifts[hash]);
        key += factors[hash] * slot;
        if (hash == plan.hashes) labels[i] = (key >> 32) * buckets >> 32;
      });
  return labels;
}

}  // namespace

double collision_chance(double distance, double width) {
  if (distance == 0) return 1;
  const double t = width / distance;
  return std::erf(t / std::sqrt(2.0)) + std::sqrt(2 / kPi) / t * std::expm1(-t * t / 2);
}

LshPlan plan_lsh(const DescriptorSet& set, std::int32_t limit, double recall) {
  constexpr int kSamples = 4096;
  const double radius = std::sqrt(std::max(limit, 1));
  const double width = 4 * radius;  // E2LSH's choice
  std::vector<double> chances;
  Random random(0);
  for (int i = 0; i < kSamples && set.size() > 0; ++i) {
    const Descriptor& a = *set[random.below(set.size())].descriptor;
    const Descriptor& b = *set[random.below(set.size())].descriptor;
    chances.push_back(collision_chance(std::sqrt(squared_distance(a, b)), width));
  }
  LshPlan best{};
  double least = std::numeric_limits<double>::infinity();
  std::vector<double> shared(chances.size(), 1);  // each sampled pair's chance in one table
  for (int hashes = 1; hashes <= kMaxHashes; ++hashes) {
    double crowd = 0;
    for (std::size_t i = 0; i < shared.size(); ++i) crowd += shared[i] *= chances[i];
    const double found = std::pow(collision_chance(radius, width), hashes);
    const double tables = std::max(1.0, std::ceil(std::log1p(-recall) / std::log1p(-found)));
    // For one feature, in units of one distance: bucketing, hashing, and half of its bucket.
    const double cost = tables * (300 + 8 * hashes + crowd / kSamples * set.size() / 2);
    if (cost < least) {
      least = cost;
      best = {width, hashes, static_cast<int>(tables)};
    }
  }
  return best;
}

CosetGraph lsh_cosets(const DescriptorSet& set, const CosetOptions& options, double recall,
                      const Execution& execution) {
  PairSet pairs(set, options, execution);
  const LshPlan plan = plan_lsh(set, options.limit, recall);
  // Keys share buckets, so that these are long enough to fill the kernel's panels.
  const std::size_t count = set.size() / kLanes + 1;
  for_long_tasks(plan.tables, execution, [&](std::size_t table, const Execution& serial) {
    Block block;
    const Lists buckets = lists_by_label(count, hash_all(set, plan, table, count, block, serial));
    for (std::size_t bucket = 0; bucket < count; ++bucket) {
      for (std::size_t first = 0; first < buckets[bucket].size(); first += kTileColumns) {
        serial.poll();
        pairs.compare(buckets[bucket], first, block, serial);
      }
    }
  });
  return pairs.graph(execution);
}

}  // namespace cvpattern::search
