#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <stdexcept>
#include <tuple>
#include <vector>

#include "common/random.h"
#include "search/long_tasks.h"
#include "search/lsh.h"
#include "search/shard.h"

namespace cvpattern::search {
namespace {

// Four images, one of them empty, of noisy words from one vocabulary.
class Search : public testing::Test {
 protected:
  Search() {
    Random random(1);
    std::vector<Descriptor> words(200);
    for (Descriptor& word : words) {
      for (std::uint8_t& bin : word) bin = random.below(200);
    }
    for (Descriptor& descriptor : all) {
      descriptor = words[random.below(words.size())];
      for (std::uint8_t& bin : descriptor) bin += random.below(40);
    }
  }

  Span<Descriptor> run(std::size_t first, std::size_t count) const { return {&all[first], count}; }

  std::vector<Descriptor> all = std::vector<Descriptor>(1200);
  std::vector<Image> images{{run(0, 600), 0}, {run(0, 0), 1}, {run(600, 7), 2}, {run(607, 593), 5}};
  DescriptorSet set{images};
  const Execution threaded{3, {}};
};

using Edges = std::set<std::tuple<Number, Number, std::int32_t>>;

Edges edges_of(const CosetGraph& graph) {
  Edges edges;
  for (std::size_t from = 0; from + 1 < graph.indptr.size(); ++from) {
    for (auto at = graph.indptr[from]; at < graph.indptr[from + 1]; ++at) {
      EXPECT_TRUE(edges.emplace(from, graph.indices[at], graph.distances[at]).second);
    }
  }
  return edges;
}

TEST_F(Search, CosetsEqualBruteForceAndHashingFindsMostOfThem) {
  const CosetOptions options{185 * 185, 100000};
  Edges expected;
  for (std::size_t a = 0; a < all.size(); ++a) {
    for (std::size_t b = 0; b < all.size(); ++b) {
      if (set[a].image == set[b].image) continue;
      const std::int32_t distance = squared_distance(all[a], all[b]);
      if (distance <= options.limit) expected.emplace(a, b, distance);
    }
  }
  ASSERT_GT(expected.size(), 1000U);
  EXPECT_EQ(edges_of(exact_cosets(set, options, threaded)), expected);
  const Edges hashed = edges_of(lsh_cosets(set, options, 0.95, threaded));
  EXPECT_TRUE(std::includes(expected.begin(), expected.end(), hashed.begin(), hashed.end()));
  EXPECT_GT(hashed.size(), 0.9 * expected.size());
  EXPECT_THROW(exact_cosets(set, {options.limit, expected.size() / 2 - 1}, threaded),
               std::length_error);
}

TEST_F(Search, HashingPlanReachesTheRecallAtTheLimit) {
  EXPECT_NEAR(collision_chance(1, 4), 0.8005, 1e-4);
  for (const double recall : {0.1, 0.9, 0.999}) {
    const LshPlan plan = plan_lsh(set, 200 * 200, recall);
    const double missed = 1 - std::pow(collision_chance(200, plan.width), plan.hashes);
    EXPECT_GE(1 - std::pow(missed, plan.tables), recall);
    EXPECT_LT(1 - std::pow(missed, plan.tables - 1), recall);
  }
}

TEST_F(Search, ProbingEveryCellFindsTheNearestOfOtherImages) {
  const TrainedPartition trained = train_partition(all, 4, 20, threaded);
  EXPECT_EQ(trained.centres, train_partition(all, 4, 20, {}).centres);
  const Partition partition(trained.branches, trained.starts, trained.centres, 4);
  std::vector<std::vector<std::int32_t>> cells;
  for (const Image& image : images) cells.push_back(partition.assign(image.descriptors, threaded));
  const Shard shard(partition, images, {cells.begin(), cells.end()});
  const Neighbours found = shard.search(set, 100, {3, {}}, threaded);
  for (std::size_t query = 0; query < all.size(); query += 7) {
    std::vector<std::tuple<int, int, int>> expected;
    for (std::size_t other = 0; other < all.size(); ++other) {
      const DescriptorSet::Entry entry = set[other];
      if (entry.image == set[query].image) continue;
      expected.emplace_back(squared_distance(all[query], all[other]), entry.image, entry.feature);
    }
    std::sort(expected.begin(), expected.end());
    for (std::size_t rank = 0, at = 3 * query; rank < 3; ++rank, ++at) {
      EXPECT_EQ(std::tuple(found.distance[at], found.image[at], found.feature[at]), expected[rank]);
    }
  }
}

TEST(LongTasks, AllEndWhenInterrupted) {
  const Execution execution{3, [polls = 0]() mutable {
                              if (++polls == 100) throw std::runtime_error("stop");
                            }};
  const auto endless = [](std::size_t, const Execution& serial) {
    while (true) serial.poll();
  };
  EXPECT_THROW(for_long_tasks(10, execution, endless), std::runtime_error);
}

}  // namespace
}  // namespace cvpattern::search
