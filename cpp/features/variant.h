#pragma once

#include <array>
#include <cstdint>

#include "features/keypoint.h"
#include "geometry/transform.h"

namespace cvpattern {

// How a copy differs from its original, beyond geometry that keeps handedness.
struct Variant {
  bool mirrored = false, inverted = false;

  int code() const { return static_cast<int>(mirrored) + 2 * static_cast<int>(inverted); }
  static Variant from_code(int code) { return {code % 2 == 1, code / 2 == 1}; }
};

// The copy's descriptor is the original's with its bins in this order. A mirror reverses the rows
// of cells and negates the orientation bin; a negative turns the keypoint, so its cells, by π.
inline std::array<std::uint8_t, kDescriptorSize> bin_order(Variant variant) {
  std::array<std::uint8_t, kDescriptorSize> order{};
  for (int i = 0; i < kDescriptorSize; ++i) {
    int row = i / 32, column = i / 8 % 4, bin = i % 8;
    if (variant.mirrored) bin = (8 - bin) % 8;
    if (variant.mirrored != variant.inverted) row = 3 - row;
    if (variant.inverted) column = 3 - column;
    order[i] = row * 32 + column * 8 + bin;
  }
  return order;
}

// The rotation and scale, with a reflection for a mirrored copy, that two keypoints imply.
inline Matrix2 implied_map(const Keypoint& a, const Keypoint& b, Variant variant) {
  const float scale = (variant.inverted ? -1.F : 1.F) * b.scale / a.scale;
  const float turn = variant.mirrored ? b.angle + a.angle : b.angle - a.angle;
  const float c = scale * std::cos(turn), s = scale * std::sin(turn);
  return variant.mirrored ? Matrix2{c, s, s, -c} : Matrix2{c, -s, s, c};
}

}  // namespace cvpattern
