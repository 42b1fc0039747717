#include "pairs/wang_ma.h"

#include <gtest/gtest.h>

namespace cvpattern::pairs {
namespace {

TEST(WangMa, FindsASquareAtItsScaleOnly) {
  const std::vector<Match> matches{{{0, 0}, {10, 10}},    {{50, 0}, {110, 10}},
                                   {{0, 50}, {10, 110}},  {{50, 50}, {110, 110}},
                                   {{20, 30}, {400, 90}}, {{20, 30}, {400, 90}}};
  const std::vector<float> scales{0.5F, 1, 2, 3};
  const auto found = strong_subgraphs(matches, scales, {}, {2, {}});
  ASSERT_EQ(found.size(), 1U);
  EXPECT_EQ(found[0].scale, 2);
  EXPECT_EQ(found[0].members, (std::vector<int>{0, 1, 2, 3}));
  EXPECT_NEAR(found[0].weight, 0.75 / SubgraphOptions{}.floor, 1e-6);
}

TEST(WangMa, CoincidentMatchesDoNotSupportEachOther) {
  const std::vector<float> scales{1};
  for (const int count : {0, 1, 9}) {
    EXPECT_TRUE(strong_subgraphs(std::vector<Match>(count), scales, {}, {}).empty());
  }
}

}  // namespace
}  // namespace cvpattern::pairs
