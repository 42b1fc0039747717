#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <vector>

#include "geometry/transform.h"

namespace cvpattern {

// Borrowed grey pixels, row by row. The value 0 marks a pixel that is masked or transparent.
struct Pixels {
  const std::uint8_t* data = nullptr;
  int width = 0, height = 0;

  const std::uint8_t* row(int y) const { return data + static_cast<std::size_t>(y) * width; }
  // The nearest pixel.
  int at(Point p) const {
    const auto nearest = [](float value, int size) {
      return static_cast<int>(std::clamp(value + 0.5F, 0.F, size - 1.F));
    };
    return row(nearest(p.y, height))[nearest(p.x, width)];
  }
};

// An image at sizes 1, 1/2, 1/4 ..., each made when first asked for. Not thread-safe.
class Pyramid {
 public:
  explicit Pyramid(Pixels base) : levels_{base} {}

  Pixels level(int index);

  // Where a point of the full-size image lies on a level, and back.
  static Point to_level(Point p, int index) { return resized(p, 1.F / (1 << index)); }
  static Point from_level(Point p, int index) { return resized(p, 1 << index); }

 private:
  static Point resized(Point p, float factor) {
    return factor * (p + Point{0.5F, 0.5F}) - Point{0.5F, 0.5F};
  }

  std::vector<Pixels> levels_;
  std::deque<std::vector<std::uint8_t>> storage_;
};

}  // namespace cvpattern
