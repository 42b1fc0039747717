#include <gtest/gtest.h>

#include "common/random.h"
#include "geometry/fitting.h"
#include "geometry/grid.h"
#include "geometry/nearest.h"
#include "geometry/polygon.h"

namespace cvpattern {
namespace {

const Matrix3 kTilt{{0.9, -0.3, 120, 0.25, 1.1, -40, 4e-4, -2e-4, 1}};

Point random_point(Random& random) {
  return {static_cast<float>(random.uniform(0, 400)), static_cast<float>(random.uniform(0, 300))};
}

std::vector<Match> planted(const Matrix3& map, int count) {
  Random random(1);
  std::vector<Match> matches(count);
  for (Match& m : matches) {
    m.a = random_point(random);
    m.b = map(m.a);
  }
  return matches;
}

float largest_gap(const Matrix3& first, const Matrix3& second) {
  float gap = 0;
  for (const Match& m : planted(first, 50)) gap = std::max(gap, norm(second(m.a) - m.b));
  return gap;
}

TEST(Transform, InverseUndoesAndJacobianIsTheDerivative) {
  EXPECT_LT(largest_gap({}, kTilt.inverse() * kTilt), 1e-3);
  const Point p{200, 100}, step{0.5F, -0.25F};
  EXPECT_LT(norm(kTilt(p + step) - kTilt(p) - kTilt.jacobian(p)(step)), 1e-3);
  EXPECT_EQ(kTilt({-1e4F, 0}).x, Matrix3::kNowhere);
}

TEST(Fitting, RecoversAPlantedHomography) {
  for (const int count : {4, 100}) {
    EXPECT_LT(largest_gap(kTilt, fit_homography(planted(kTilt, count)).value()), 0.05);
  }
}

TEST(Fitting, RecoversAMirroredAffineMap) {
  const Matrix3 mirror = Matrix3::affine({-1.2F, 0.1F, 0.2F, 0.8F}, {{0, 0}, {500, 20}});
  EXPECT_LT(largest_gap(mirror, fit_affine(planted(mirror, 3)).value()), 0.01);
}

TEST(Fitting, RefusesDegenerateMatchesUnlessAPriorDecides) {
  std::vector<Match> line;
  for (const float x : {0.F, 10.F, 20.F, 30.F, 50.F}) line.push_back({{x, 0}, {x + 5, 7}});
  EXPECT_FALSE(fit_homography({}));
  EXPECT_FALSE(fit_homography(line));
  EXPECT_LT(norm(fit_affine(line, {{}, 1}).value()({10, 100}) - Point{15, 107}), 0.01);
}

TEST(Fitting, RefinementIgnoresOutliers) {
  std::vector<Match> matches = planted(kTilt, 90);
  Random random(2);
  for (int i = 0; i < 30; ++i) matches[i].b = random_point(random);
  const Matrix3 start = Matrix3::affine({}, {{0, 0}, {3, -2}}) * kTilt;
  EXPECT_LT(largest_gap(kTilt, refine_homography(start, matches, 1)), 0.2);
}

TEST(Fitting, FundamentalMatrixFitsASolidAndNotAStray) {
  Random random(3);
  std::vector<Match> matches(30);
  for (Match& m : matches) {
    m.a = random_point(random);
    m.b = kTilt(m.a + Point{static_cast<float>(random.uniform(0, 40)), 0});
  }
  const Matrix3 fundamental = fit_fundamental(matches).value();
  for (const Match& m : matches) EXPECT_LT(sampson_distance(fundamental, m), 0.01);
  EXPECT_GT(sampson_distance(fundamental, {{100, 100}, kTilt({100, 130})}), 10);
}

TEST(ConvexHull, MeasuresARectangle) {
  const ConvexHull hull({{0, 0}, {4, 0}, {2, 1}, {4, 3}, {0, 3}, {2, 0}, {0, 0}});
  EXPECT_EQ(hull.corners().size(), 4);
  EXPECT_FLOAT_EQ(hull.area(), 12);
  EXPECT_FLOAT_EQ(hull.width(), 3);
  EXPECT_EQ(hull.distance({1, 1}), 0);
  EXPECT_FLOAT_EQ(hull.distance({7, 7}), 5);
}

TEST(ConvexHull, OfCollinearOrNoPointsHasNoArea) {
  const ConvexHull line({{0, 0}, {1, 1}, {2, 2}});
  EXPECT_EQ(line.area(), 0);
  EXPECT_FLOAT_EQ(line.distance({2, 5}), 3);
  EXPECT_TRUE(std::isinf(ConvexHull({}).distance({0, 0})));
}

TEST(Region, SharesEqualACountOfCommonCells) {
  Random random(4);
  std::vector<int> cells[2];
  for (int i = 0; i < 400; ++i) cells[i % 2].push_back(static_cast<int>(random.below(300)) - 1);
  const Region a = make_region(cells[0]), b = make_region(cells[1]);
  const auto common = std::count_if(a.begin(), a.end(), [&](int cell) {
    return std::find(cells[1].begin(), cells[1].end(), cell) != cells[1].end();
  });
  EXPECT_FLOAT_EQ(share_in(a, b) * a.size(), common);
  EXPECT_EQ(united(a, b).size(), a.size() + b.size() - common);
}

TEST(Geometry, TheNearestMatchIsThatOfAFullScan) {
  const std::vector<Match> matches = planted(kTilt, 300);
  const NearestMatch nearest(matches, true);
  Random random(2);
  for (int i = 0; i < 200; ++i) {
    const Point p = 1.5F * random_point(random);
    float least = INFINITY;
    for (const Match& m : matches) least = std::min(least, norm(m.b - p));
    EXPECT_EQ(norm(nearest(p).a - p), least);
  }
}

TEST(Geometry, InnerCellsLackAtMostOneNeighbour) {
  const Grid grid = region_grid(100, 60);
  Random random(3);
  Region region;
  for (int cell = 0; cell < grid.size(); ++cell) {
    if (random.uniform(0, 1) < 0.85) region.push_back(cell);
  }
  const std::vector<bool> inner = inner_cells(region, grid, true);
  for (int cell = 0; cell < grid.size(); ++cell) {
    int outside = 0;
    grid.around(cell, 1, [&](int near) { outside += !holds(region, near); });
    EXPECT_EQ(inner[cell], holds(region, cell) && outside <= 1) << cell;
  }
}

}  // namespace
}  // namespace cvpattern
