#include "links/scans.h"

#include <gtest/gtest.h>

#include "tests/painted.h"

namespace cvpattern {
namespace {

// On a grid, moved by `shift(Point, Random&)` and by a tenth of a pixel of noise.
template <class Shift>
std::vector<Match> moved(const Shift& shift) {
  Random random(1);
  std::vector<Match> matches;
  const Grid grid(200, 200, 20);
  for (int cell = 0; cell < grid.size(); ++cell) {
    const Point p = grid.centre(cell);
    const Point error{static_cast<float>(random.normal()), static_cast<float>(random.normal())};
    matches.push_back({p, p + shift(p) + 0.1F * error});
  }
  return matches;
}

TEST(Scans, ACopyAndASolidAreNotDeformedButALookAlikeIs) {
  const auto bump = [](float u, float v) { return 3 * std::sin(u / 17) * std::cos(v / 23); };
  const float limit = ScanOptions{}.max_deformation;
  EXPECT_LT(deformation(moved([](Point) { return Point{}; }), {}), limit / 2);
  EXPECT_LT(deformation(moved([&](Point p) { return Point{bump(p.x, p.y), 0}; }), {}), limit / 2);
  EXPECT_GT(deformation(moved([&](Point p) { return Point{bump(p.x, p.y), bump(p.y, p.x)}; }), {}),
            limit);
  EXPECT_EQ(deformation(std::vector<Match>(5), {}), INFINITY);
}

TEST(Scans, GlowOnBlackWhichBarsMasksAndPrintsDoNot) {
  const Painted head(100, 100, [](Point p) { return norm(p - Point{50, 70}) < 45 ? 150.F : 5.F; });
  const Painted film(100, 100, [](Point p) { return std::abs(p.y - 50) < 38 ? 150.F : 5.F; });
  const Painted masked(100, 100,
                       [](Point p) { return norm(p - Point{50, 50}) < 40 ? 150.F : 0.F; });
  EXPECT_TRUE(is_scan(head.picture()));
  EXPECT_FALSE(is_scan(film.picture()));
  EXPECT_FALSE(is_scan(masked.picture()));
  Picture print = head.picture();
  print.printed = true;
  EXPECT_FALSE(is_scan(print));
}

}  // namespace
}  // namespace cvpattern
