#include "proposals/clones.h"

#include <gtest/gtest.h>

#include "common/numbers.h"
#include "geometry/polygon.h"
#include "links/cloned.h"
#include "pixels/likeness.h"
#include "tests/painted.h"

namespace cvpattern {
namespace {

constexpr int kWidth = 200, kHeight = 100, kNeighbours = 12;
constexpr Match kCentres{{45, 50}, {150.3F, 48.6F}};

Matrix2 turn(double angle, bool mirrored, float scale = 1) {
  const auto c = static_cast<float>(std::cos(angle)), s = static_cast<float>(std::sin(angle));
  return scale * (mirrored ? Matrix2{c, s, s, -c} : Matrix2{c, -s, s, c});
}

// Film, in which a disc of this radius shows again.
Painted film(const Matrix2& linear, float radius = 30) {
  const Plane grain = noise(kWidth + 1, kHeight + 1, 1, 1);
  return {kWidth, kHeight, [&](Point p) {
            const Point back = linear.inverse()(p - kCentres.b);
            return 128 + 15 * grain(norm(back) < radius ? kCentres.a + back : p).value;
          }};
}

// With look-alikes by brute force.
std::vector<Proposal> guesses(const Painted& image, bool mirrored) {
  const Specks specks = find_specks(grain_of(image.pixels())[0]);
  std::vector<int> numbers, distances;
  for (const Descriptor& own : specks.descriptors) {
    Descriptor query = mirrored_speck_order();
    for (std::uint8_t& bin : query) bin = own[bin];
    std::vector<std::pair<int, int>> all;
    all.reserve(specks.descriptors.size());
    for (const Descriptor& other : specks.descriptors)
      all.emplace_back(squared_distance(mirrored ? query : own, other), all.size());
    std::sort(all.begin(), all.end());
    for (int i = 0; i < kNeighbours; ++i)
      distances.push_back(all[i].first), numbers.push_back(all[i].second);
  }
  return propose_clones(specks.places, specks.waves, {numbers, distances}, mirrored, {});
}

TEST(Plane, IsBlurredAsByADirectSum) {
  const Plane plane = noise(17, 9, 2, 0.1F), quick = blurred(plane, 1.2F);
  for (int i = 0; i < 17 * 9; ++i) {
    double sum = 0, weights = 0;
    for (int y = -3; y <= 3; ++y) {
      for (int x = -3; x <= 3; ++x) {
        const double weight = std::exp(-(x * x + y * y) / (2 * 1.2 * 1.2));
        sum += weight * plane.row(std::clamp(i / 17 + y, 0, 8))[std::clamp(i % 17 + x, 0, 16)];
        weights += weight;
      }
    }
    EXPECT_NEAR(quick.values[i], sum / weights, 1e-5);
  }
}

TEST(Grain, HasNoShadingAndKnowsNothingNearAMask) {
  const Painted image(kWidth, kHeight, [](Point p) { return p.x > 180 ? 0 : 20 + p.x; });
  for (const Plane& plane : grain_of(image.pixels())) {
    EXPECT_NEAR(plane.row(20)[plane.width / 2], 0, 1e-3);
    EXPECT_TRUE(std::isnan(plane.row(20)[plane.width * 9 / 10 - 1]));
  }
}

TEST(Specks, FlatAndTinyPicturesHaveNone) {
  for (const int side : {1, 3, 60}) {
    for (const Plane& plane : grain_of(Painted(side, side, [](Point) { return 255.F; }).pixels()))
      EXPECT_TRUE(find_specks(plane).places.empty());
  }
}

TEST(Specks, TheBestTurnIsThatOfTryingAll) {
  const Specks specks = find_specks(grain_of(film({}).pixels())[0]);
  for (std::size_t i = 0; i < 40; ++i) {
    const Waves &a = specks.waves[i], &b = specks.waves[i + 50];
    const bool mirrored = i % 2 == 1;
    const auto correlation = [&](double angle) {
      double sum = 0;
      for (int n = 0; n < kRings * kHarmonics; ++n) {
        const int ring = n / kHarmonics, m = n % kHarmonics;
        const Point wave =
            turn(m * angle, mirrored)({1.F * a.real[ring][m], 1.F * a.imaginary[ring][m]});
        sum += dot(wave, {1.F * b.real[ring][m], 1.F * b.imaginary[ring][m]});
      }
      return sum / (250 * 250);
    };
    double best = 0;
    for (int degrees = 0; degrees < 360; ++degrees)
      best = std::max(best, correlation(degrees * kPi / 180));
    const Turn found = best_turn(a, b, mirrored);
    EXPECT_NEAR(found.correlation, best, 0.03);
    EXPECT_NEAR(found.correlation, correlation(std::atan2(found.b_from_a.yx, found.b_from_a.xx)),
                1e-4);
  }
}

TEST(GrainLikeness, FindsTheShiftOfACloneAndNoGrainAlongASharedEdge) {
  const Plane cloned = grain_of(film({}).pixels())[0];
  const GrainLikeness like = compare_grain(
      cloned, {43.5F, 51.5F}, Matrix3::affine({}, {kCentres.a + Point{0.3F, 0}, kCentres.b}));
  EXPECT_GT(like.weak_correlation, 0.85);
  EXPECT_LT(norm(like.shift - Point{0.3F, 0}), 0.12);

  const Plane grain = noise(kWidth + 1, kHeight + 1, 3, 1);
  const Painted edge(kWidth, kHeight,
                     [&](Point p) { return (p.y < 52 ? 60 : 190) + 8 * grain(p).value; });
  const Plane plane = grain_of(edge.pixels())[0];
  float weak = 0;
  for (int cell = 1; cell <= 10; ++cell) {
    const GrainLikeness each =
        compare_grain(plane, {8 * cell + 3.5F, 51.5F}, Matrix3::affine({}, {{}, {90, 0}}));
    EXPECT_GT(each.correlation, 0.98);
    weak += each.weak_correlation / 10;
  }
  EXPECT_LT(weak, 0.3);
}

TEST(Clones, AreFoundWithTheirMapAndExtent) {
  for (const Matrix2& linear : {Matrix2{}, turn(2.2, false), turn(0.4, true, 1.08F)}) {
    const Painted image = film(linear);
    const auto links = find_clones(image.picture(), guesses(image, linear.determinant() < 0), {});
    ASSERT_EQ(links.size(), 1U);
    const bool forward = links[0].matches[0].a.x < 100;
    const Matrix3 map = forward ? links[0].b_from_a : links[0].b_from_a.inverse();
    for (const Point step : {Point{20, 0}, Point{0, -20}})
      EXPECT_LT(norm(map(kCentres.a + step) - kCentres.b - linear(step)), 0.4);
    std::vector<Point> points;
    for (const Match& m : links[0].matches) points.push_back(forward ? m.a : m.b);
    EXPECT_NEAR(ConvexHull(points).area() / (kPi * 30 * 30), 1, 0.3);
  }
}

TEST(Clones, UntouchedFilmAndALatticeHaveNone) {
  const Plane tile = noise(22, 22, 4, 1);
  const Painted lattice(kWidth, kHeight, [&](Point p) {
    return 128 + 15 * tile({std::fmod(p.x, 21.F), std::fmod(p.y, 21.F)}).value;
  });
  for (const Painted& image : {film({}, 0), lattice}) {
    std::vector<Proposal> proposals = guesses(image, false);
    proposals.push_back({0, 0, 0, 0, 1, {{45, 50}, {87, 50}}, {}, kSpeckRadius});
    EXPECT_TRUE(find_clones(image.picture(), proposals, {}).empty());
  }
}

}  // namespace
}  // namespace cvpattern
