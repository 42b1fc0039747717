// The grain of a picture: its changes of tone over a few pixels, at three sizes. Noise, specks and
// blades of grass lie there, and shading does not.
#pragma once

#include <array>
#include <cmath>
#include <vector>

#include "geometry/transform.h"
#include "pixels/pyramid.h"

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

inline constexpr int kOctaves = 3;

// A Laplacian pyramid (Burt and Adelson 1983), in grey levels. Each octave is the difference of
// blurs by one and by two of its pixels. Pixel p of octave n lies at 2ⁿ p in the picture.
using Grain = std::array<Plane, kOctaves>;
Grain grain_of(Pixels pixels);

// From an octave of `pixels` to the same picture at another size.
Matrix3 from_octave(int octave, Pixels pixels, int width, int height);

}  // namespace cvpattern
