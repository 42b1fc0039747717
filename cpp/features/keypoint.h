#pragma once

#include <array>
#include <cstdint>

namespace cvpattern {

// One row of an (n, 4) float32 array. Pixel centres are whole numbers and y points down.
struct Keypoint {
  float x, y;
  float scale;  // diameter in pixels, as OpenCV's KeyPoint::size
  float angle;  // radians, from +x towards +y
};

inline constexpr int kDescriptorSize = 128;

// One row of an (n, 128) uint8 array: 4 x 4 cells of 8 orientation bins.
using Descriptor = std::array<std::uint8_t, kDescriptorSize>;

// Squared Euclidean distance, exact.
inline std::int32_t squared_distance(const Descriptor& a, const Descriptor& b) {
  std::int32_t sum = 0;
  for (int i = 0; i < kDescriptorSize; ++i) {
    const auto difference = static_cast<std::int16_t>(a[i] - b[i]);
    sum += difference * difference;
  }
  return sum;
}

}  // namespace cvpattern
