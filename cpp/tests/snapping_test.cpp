#include "pixels/snapping.h"

#include <gtest/gtest.h>

#include "geometry/grid.h"
#include "geometry/polygon.h"

namespace cvpattern {
namespace {

// A light square from 20.25 to 80.25, with partly covered pixels at its border.
std::vector<std::uint8_t> square() {
  const auto cover = [](float v) { return std::clamp(std::min(v - 19.75F, 80.75F - v), 0.F, 1.F); };
  std::vector<std::uint8_t> pixels(100 * 100);
  for (int i = 0; i < 100 * 100; ++i) {
    const Point p = Grid(100, 100, 1).centre(i);
    pixels[i] = static_cast<std::uint8_t>(40 + 160 * cover(p.x) * cover(p.y));
  }
  return pixels;
}

TEST(Snapping, ABevelledOutlineBecomesTheSquare) {
  const auto pixels = square();
  const auto snapped = snap_outline({{19, 19}, {70, 19}, {81, 30}, {81, 81}, {19, 81}},
                                    {pixels.data(), 100, 100}, 1.5F);
  ASSERT_EQ(snapped.size(), 4);
  for (const Point p : snapped) {
    EXPECT_NEAR(std::abs(p.x - 50.25F), 30, 0.3);
    EXPECT_NEAR(std::abs(p.y - 50.25F), 30, 0.3);
  }
}

TEST(Snapping, AnOutlineWithNoEdgeNearbyStays) {
  const auto pixels = square();
  const std::vector<Point> inner{{30, 30}, {65, 30}, {70, 35}, {70, 70}, {30, 70}};
  EXPECT_EQ(area_of(snap_outline(inner, {pixels.data(), 100, 100}, 1.5F)), area_of(inner));
  EXPECT_TRUE(snap_outline({}, {pixels.data(), 100, 100}, 1.5F).empty());
}

}  // namespace
}  // namespace cvpattern
