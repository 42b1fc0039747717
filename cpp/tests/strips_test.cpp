#include <gtest/gtest.h>

#include "links/smooth.h"
#include "proposals/signatures.h"
#include "tests/painted.h"

namespace cvpattern {
namespace {

constexpr int kWidth = 288, kHeight = 44;

// Eight uneven bands.
auto bands(int seed) {
  return [wobble = noise(kWidth + 2, kHeight + 2, seed, 6)](Point p) {
    const float bend = wobble({std::clamp(p.x, 0.F, 1.F * kWidth), 20}).value;
    const float x = (std::fmod(p.x + 360, 36.F) - 18) / 13, y = (p.y - 22 + 60 * bend) / 5;
    return 215 * std::exp(-(1.2F + 8 * bend) * std::exp(-x * x * x * x - y * y));
  };
}

TrackedLink guess(const Matrix3& b_from_a) {
  TrackedLink link;
  link.b_from_a = b_from_a;
  for (const Point p : {Point{100, 22}, Point{190, 22}}) link.matches.push_back({p, b_from_a(p)});
  return link;
}

TEST(Strip, KeepsARampWhereItLayInAnUprightPicture) {
  const auto ramp = [](Point p) { return 20 + 0.5F * p.y + p.x; };
  const Strip strip(Painted(60, 300, ramp).pixels());
  EXPECT_GT(strip.width(), 4 * strip.height());
  for (int i = 0; i < strip.width() * strip.height(); i += 7) {
    const Point p = Grid(strip.width(), strip.height(), 1).centre(i);
    EXPECT_NEAR(strip.at(p.x, p.y), ramp(strip.to_picture()(p)), 0.6);
  }
  EXPECT_NEAR(strip({10.5F, 7.25F}).value, ramp(strip.to_picture()({10.5F, 7.25F})), 0.6);
  EXPECT_TRUE(std::isnan(strip({-1, 3}).value));
}

TEST(Strip, KnowsNothingUnderAMask) {
  const Strip strip(Painted(kWidth, kHeight, [](Point p) { return p.x < 99 ? 0.F : 80; }).pixels());
  EXPECT_TRUE(std::isnan(strip.at(5, 5)));
  EXPECT_NEAR(strip.at(strip.width() - 5, 5), 80, 1e-3);
}

TEST(Signatures, OfAStretchedCopyAreNearestAtTheSamePlace) {
  const auto tone = bands(1);
  const Signatures own = sign(Painted(kWidth, kHeight, tone).pixels());
  const Signatures copy = sign(
      Painted(360, kHeight, [&](Point p) { return 20 + 0.8F * tone({0.8F * p.x, p.y}); }).pixels());
  std::size_t right = 0;
  for (const int query : own.queries) {
    const auto nearer = [&](const Descriptor& d, const Descriptor& e) {
      return squared_distance(d, own.descriptors[query]) <
             squared_distance(e, own.descriptors[query]);
    };
    const auto best = std::min_element(copy.descriptors.begin(), copy.descriptors.end(), nearer);
    const Frame& there = copy.frames[best - copy.descriptors.begin()];
    right += std::abs(0.8F * there.centre.x - own.frames[query].centre.x) < 10;
  }
  EXPECT_GT(right, 0.6 * own.queries.size());
}

TEST(Signatures, BareFilmHasNone) {
  EXPECT_TRUE(sign(Painted(kWidth, kHeight, [](Point) { return 200.F; }).pixels()).frames.empty());
}

TEST(SmoothCheck, AlignsACopyInOtherTonesAndExtendsOverIt) {
  const auto tone = bands(1);
  const Painted a(kWidth, kHeight, tone);
  const Painted b(kWidth, kHeight,
                  [&](Point p) { return 9 + std::pow(tone(p - Point{3, 1}), 1.4F) / 9; });
  const SmoothOptions options;
  TrackedLink link = guess({});
  ASSERT_TRUE(SmoothCheck(a.picture(), b.picture(), options).passes(link));
  EXPECT_LT(norm(link.b_from_a({144, 22}) - Point{147, 23}), 0.3);
  EXPECT_GT(link.region_a.size(), 0.8 * a.picture().grid().size());
}

TEST(SmoothCheck, RefusesOtherBandsInTheSameLanes) {
  const Painted a(kWidth, kHeight, bands(1));
  const SmoothOptions options;
  for (int seed = 2; seed < 12; ++seed) {
    TrackedLink link = guess({});
    const Painted b(kWidth, kHeight, bands(seed));
    EXPECT_FALSE(SmoothCheck(a.picture(), b.picture(), options).passes(link)) << seed;
  }
}

TEST(SmoothCheck, CannotTellOneBand) {
  const auto tone = bands(1);
  const Painted one(kWidth, kHeight, [&](Point p) { return p.x < 36 ? tone(p) : 215; });
  EXPECT_FALSE(can_be_told(one.picture(), true));
  EXPECT_TRUE(can_be_told(Painted(kWidth, kHeight, tone).picture(), false));
}

}  // namespace
}  // namespace cvpattern
