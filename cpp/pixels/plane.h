// Pixels as real numbers.
#pragma once

#include <cmath>
#include <vector>

#include "geometry/transform.h"

namespace cvpattern {

// Values row by row. NaN where the picture is masked.
struct Plane {
  int width = 0, height = 0;
  std::vector<float> values;

  Plane() = default;
  Plane(int width, int height)
      : width(width), height(height), values(static_cast<std::size_t>(width) * height) {}

  float* row(int y) { return values.data() + static_cast<std::size_t>(y) * width; }
  const float* row(int y) const { return values.data() + static_cast<std::size_t>(y) * width; }

  struct Sample {
    float value;
    Point slope;
  };
  // Bilinear. NaN outside.
  Sample operator()(Point p) const {
    if (!(p.x >= 0 && p.y >= 0 && p.x < width - 1 && p.y < height - 1)) return {NAN, {}};
    const int x = static_cast<int>(p.x), y = static_cast<int>(p.y);
    const float right = p.x - x, down = p.y - y, *v = row(y) + x;
    const float upper = v[1] - v[0], lower = v[width + 1] - v[width];
    const float top = v[0] + right * upper, bottom = v[width] + right * lower;
    return {top + down * (bottom - top), {upper + down * (lower - upper), bottom - top}};
  }
};

// By a Gaussian, with the border repeated.
Plane blurred(const Plane& plane, float sigma);

}  // namespace cvpattern
