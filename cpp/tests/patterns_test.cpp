#include "patterns/patterns.h"

#include <gtest/gtest.h>

#include <set>

#include "geometry/polygon.h"

namespace cvpattern {
namespace {

const ImageSize kSize{400, 400};
const Box kCover{{40, 40}, {240, 240}}, kLogo{{50, 50}, {100, 100}};

// Image n shows everything 16 n pixels further right.
Link link(int a, int b, Box box, float surprise) {
  Link made;
  made.a = a;
  made.b = b;
  const Point in_a{16.F * a, 0}, in_b{16.F * b, 0};
  made.b_from_a = Matrix3::affine({}, {in_a, in_b});
  made.evidence.surprise = surprise;
  for (int cell = 0; cell < kSize.grid().size(); ++cell) {
    const Point p = kSize.grid().centre(cell);
    if (box.holds(p - in_b)) made.region_b.push_back(cell);
    if (!box.holds(p - in_a)) continue;
    made.region_a.push_back(cell);
    made.matches.push_back({p, made.b_from_a(p)});
  }
  return made;
}

std::vector<Pattern> patterns_of(const std::vector<Link>& links, std::int64_t features = 1000) {
  return find_patterns(std::vector(6, kSize), links, features, {2, {}});
}

std::vector<std::multiset<int>> images_of(const std::vector<Pattern>& patterns) {
  std::vector<std::multiset<int>> images;
  for (const Pattern& pattern : patterns) {
    images.emplace_back();
    for (const Member& member : pattern.members) images.back().insert(member.sighting.image);
  }
  return images;
}

using Groups = std::vector<std::multiset<int>>;

TEST(Patterns, AChainOfLinksIsOnePatternWithComposedMaps) {
  const auto patterns =
      patterns_of({link(0, 1, kCover, 90), link(2, 3, kCover, 80), link(1, 2, kCover, 70)});
  ASSERT_EQ(images_of(patterns), (Groups{{0, 1, 2, 3}}));
  const int first = patterns[0].members[0].sighting.image;
  for (const Member& member : patterns[0].members) {
    EXPECT_NEAR(member.from_first({100, 100}).x, 100 + 16 * (member.sighting.image - first), 0.01);
  }
}

TEST(Patterns, ASharedLogoJoinsNoCovers) {
  const auto patterns =
      patterns_of({link(0, 1, kCover, 90), link(2, 3, kCover, 80), link(1, 2, kLogo, 30)});
  EXPECT_EQ(images_of(patterns), (Groups{{0, 1}, {2, 3}, {1, 2}}));
}

TEST(Patterns, AWeakLinkWithinAPatternAddsNothing) {
  const auto patterns =
      patterns_of({link(0, 1, kCover, 90), link(1, 2, kCover, 80), link(0, 2, kLogo, 30)});
  EXPECT_EQ(images_of(patterns), (Groups{{0, 1, 2}}));
}

TEST(Patterns, ASliverIsPairedWithItsPlaceInAFullView) {
  const auto patterns =
      patterns_of({link(0, 1, kCover, 90), link(1, 2, kCover, 80), link(2, 3, kLogo, 30)});
  EXPECT_EQ(images_of(patterns), (Groups{{0, 1, 2}, {2, 3}}));
}

TEST(Patterns, ALargerCollectionAsksForMoreEvidence) {
  EXPECT_EQ(patterns_of({link(0, 1, kCover, 18)}, 1000).size(), 1);
  EXPECT_TRUE(patterns_of({link(0, 1, kCover, 18)}, 100000000).empty());
}

}  // namespace
}  // namespace cvpattern
