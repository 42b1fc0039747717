#include "pixels/edges.h"

#include <gtest/gtest.h>

#include "tests/painted.h"

namespace cvpattern {
namespace {

constexpr int kWidth = 70, kHeight = 50;

// One texture on the left, and one of its own on the right. The lowest rows may be hidden.
Painted view(int seed, float sign = 1, int rows = kHeight) {
  const Plane thing = noise(kWidth, kHeight, 1, 1.5F), behind = noise(kWidth, kHeight, seed, 1.5F);
  return {kWidth, kHeight, [&](Point p) {
            const float value =
                (p.x < 35 ? thing : behind).row(static_cast<int>(p.y))[static_cast<int>(p.x)];
            return p.y < rows ? 128 + sign * 130 * value : 0;
          }};
}

template <class Value>
double sum_around(int x, int y, int reach, const Value& value) {
  double sum = 0;
  for (int v = y - reach; v <= y + reach; ++v) {
    for (int u = x - reach; u <= x + reach; ++u)
      sum += value(std::clamp(u, 0, kWidth - 1), std::clamp(v, 0, kHeight - 1));
  }
  return sum;
}

double product(Pixels p, Pixels q, int x, int y) {
  if (x == 0 || y == 0 || x == kWidth - 1 || y == kHeight - 1) return 0;
  const auto sobel = [&](Pixels image) {
    Point slope;
    for (const int i : {-1, 0, 0, 1}) {
      slope.x += image.row(y + i)[x + 1] - image.row(y + i)[x - 1];
      slope.y += image.row(y + 1)[x + i] - image.row(y - 1)[x + i];
    }
    return slope;
  };
  return dot(sobel(p), sobel(q));
}

// For a region that is the whole picture.
std::vector<std::uint8_t> slow_edges(Pixels own, const std::vector<Pixels>& overlays) {
  const EdgeOptions options;
  const auto mean = [](Pixels p, Pixels q, int x, int y) {
    return sum_around(x, y, 2, [&](int u, int v) { return product(p, q, u, v); }) / 25;
  };
  const auto floor_of = [&](Pixels p) {
    double total = 0;
    for (int i = 0; i < kWidth * kHeight; ++i) total += product(p, p, i % kWidth, i / kWidth);
    return options.noise + options.shadow * total / (kWidth * kHeight);
  };
  std::vector<double> floors{floor_of(own)};
  for (const Pixels each : overlays) floors.push_back(floor_of(each));
  std::vector<std::uint8_t> marks, edges;
  for (int i = 0; i < kWidth * kHeight; ++i) {
    const int x = i % kWidth, y = i / kWidth;
    const double energy = mean(own, own, x, y) + floors[0];
    int votes = 0, voters = 0;
    for (std::size_t n = 0; n < overlays.size(); ++n) {
      const Pixels other = overlays[n];
      if (sum_around(x, y, 2, [&](int u, int v) { return other.row(v)[u] == 0; }) > 0) continue;
      ++voters;
      votes += std::abs(mean(own, other, x, y)) >
               options.likeness * std::sqrt(energy * (mean(other, other, x, y) + floors[n + 1]));
    }
    marks.push_back(votes > 0 && 2 * votes >= voters && product(own, own, x, y) > energy);
  }
  for (int i = 0; i < kWidth * kHeight; ++i) {
    const auto mark = [&](int u, int v) { return marks[v * kWidth + u]; };
    edges.push_back(marks[i] && sum_around(i % kWidth, i / kWidth, 4, mark) >= options.min_near);
  }
  return edges;
}

TEST(Edges, AreThoseOfTheSlowSumsAndEndWithTheThing) {
  const Painted own = view(2), plain = view(3), negative = view(4, -1), cut = view(5, 1, 30);
  const Painted all(kWidth, kHeight, [](Point) { return 1.F; });
  const std::vector<Pixels> overlays{plain.pixels(), negative.pixels(), cut.pixels()};
  const std::vector<std::uint8_t> edges = shared_edges(own.pixels(), overlays, all.pixels());
  EXPECT_EQ(edges, slow_edges(own.pixels(), overlays));
  int on = 0, off = 0;
  for (int i = 0; i < kWidth * 28; ++i) (i % kWidth < 37 ? on : off) += edges[i];
  EXPECT_GT(on, 200);
  EXPECT_LT(off, on / 10);
}

}  // namespace
}  // namespace cvpattern
