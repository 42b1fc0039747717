#include <gtest/gtest.h>

#include <algorithm>

#include "common/random.h"
#include "motions/grouping.h"

namespace cvpattern::motions {
namespace {

Point random_point(Random& random, double side) {
  return {static_cast<float>(random.uniform(0, side)), static_cast<float>(random.uniform(0, side))};
}

TEST(GroupMatches, SeparatesTwoMotionsFromNoise) {
  Random random(1);
  std::vector<Match> matches;
  Labels truth;
  for (int i = 0; i < 200; ++i) {
    const Point p = random_point(random, 150), noise = random_point(random, 1);
    const int label = i < 70 ? 1 : i < 120 ? 2 : kFalse;
    if (label == 1) matches.push_back({p, p + noise + Point{300, 20}});
    if (label == 2) matches.push_back({p + Point{300, 300}, Point{p.y, p.x} + noise});
    if (label == kFalse) matches.push_back({random_point(random, 500), random_point(random, 500)});
    truth.push_back(label);
  }
  EXPECT_EQ(group_matches(matches, {}), truth);
}

TEST(GroupMatches, FindsNothingInDegenerateInput) {
  for (int count = 0; count < 50; ++count) {
    std::vector<Match> collinear, converging;
    for (int i = 0; i < count; ++i) {
      const auto x = static_cast<float>(i);
      collinear.push_back({{x, 0}, {2 * x, 5}});
      converging.push_back({{x, x * x}, {1e6F, 1e6F}});
    }
    EXPECT_EQ(group_matches(collinear, {}), Labels(count, kFalse));
    EXPECT_EQ(group_matches(converging, {}), Labels(count, kFalse));
  }
}

}  // namespace
}  // namespace cvpattern::motions
