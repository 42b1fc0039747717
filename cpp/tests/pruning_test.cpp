#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "common/random.h"
#include "pruning/assignment.h"
#include "pruning/group_matching.h"
#include "search/cosets.h"

namespace cvpattern::pruning {
namespace {

TEST(Assignment, EqualsTheBestPermutation) {
  Random random(0);
  for (int trial = 0; trial < 140; ++trial) {
    const int size = trial % 7;
    std::vector<double> weights(size * size);
    for (double& weight : weights) weight = random.below(2) * (trial % 2 ? random.uniform() : 1);
    std::vector<int> columns(size);
    std::iota(columns.begin(), columns.end(), 0);
    double best = 0;
    do {
      double total = 0;
      for (int row = 0; row < size; ++row) total += weights[row * size + columns[row]];
      best = std::max(best, total);
    } while (std::next_permutation(columns.begin(), columns.end()));
    EXPECT_NEAR(best_assignment(weights, size, {}), best, 1e-12);
  }
}

TEST(MatchGroups, KeepsTheCentresThatScoringEveryPairKeeps) {
  constexpr int kCount = 280;
  Random random(0);
  std::vector<Keypoint> keypoints(kCount);
  std::vector<Descriptor> descriptors(kCount);
  for (int i = 0; i < kCount; ++i) {
    keypoints[i] = {static_cast<float>(random.below(12)), static_cast<float>(random.below(9)), 1,
                    0};
    descriptors[i].fill(random.below(200));
  }
  const std::vector<std::int32_t> starts{0, 3, 3, 150, kCount};
  std::vector<search::Image> images;
  for (int i = 0; i < 4; ++i) {
    images.push_back({Span(descriptors).subspan(starts[i], starts[i + 1] - starts[i]), i});
  }
  const search::CosetGraph graph =
      search::exact_cosets(search::DescriptorSet(images), {600, 9999}, {});
  const Layout layout{keypoints, starts};
  const Cosets cosets{graph.indptr, graph.indices, graph.distances};
  std::vector<GroupPair> pairs;
  for (int i = 0; i < kCount * kCount; ++i) pairs.push_back({i / kCount, i % kCount});

  for (const Score score : {Score::kBound, Score::kTight, Score::kExact}) {
    const MatchOptions options{5, score, 2000};
    const std::vector<double> scores = score_groups(layout, cosets, pairs, options, {3, {}});
    std::vector<bool> expected(kCount), kept(kCount);
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      if (scores[i] >= 2.5) expected[pairs[i].q] = true;
    }
    const std::vector<std::uint8_t> centres(kCount, 1);
    for (const auto [q, p] : match_groups(layout, cosets, centres, options, 2.5, 1, {3, {}})) {
      kept[q] = true;
      EXPECT_GE(scores[q * kCount + p], 2.5);
    }
    EXPECT_EQ(kept, expected);
    EXPECT_NE(kept, std::vector<bool>(kCount, false));
    EXPECT_NE(kept, std::vector<bool>(kCount, true));
  }
}

}  // namespace
}  // namespace cvpattern::pruning
