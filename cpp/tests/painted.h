// Generated pixels for the tests.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "common/random.h"
#include "features/picture.h"
#include "pixels/plane.h"

namespace cvpattern {

struct Painted {
  int width, height;
  std::vector<std::uint8_t> greys;

  // `tone(Point)` gives each pixel. 0 masks it.
  template <class Tone>
  Painted(int width, int height, const Tone& tone) : width(width), height(height) {
    const Grid grid(width, height, 1);
    for (int i = 0; i < grid.size(); ++i)
      greys.push_back(
          static_cast<std::uint8_t>(std::clamp(tone(grid.centre(i)) + 0.5F, 0.F, 255.F)));
  }

  Pixels pixels() const { return {greys.data(), width, height}; }
  Picture picture() const { return {{}, {}, {}, pixels(), false, true, false, pixels()}; }
};

// Around 0, with a deviation of 1 before the blur.
inline Plane noise(int width, int height, int seed, float blur) {
  Plane plane(width, height);
  Random random(seed);
  for (float& value : plane.values) value = static_cast<float>(random.normal());
  return blurred(plane, blur);
}

}  // namespace cvpattern
