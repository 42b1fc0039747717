// Sums that are the same on every instruction set.
#pragma once

#include <array>
#include <cstddef>

namespace cvpattern {

// In a fixed order that the compiler can vectorise. `Count` is a multiple of four.
template <std::size_t Count>
float sum_of(const std::array<float, Count>& values) {
  std::array<float, 4> lanes{};
  for (std::size_t i = 0; i < Count; i += 4) {
    for (std::size_t j = 0; j < 4; ++j) lanes[j] += values[i + j];
  }
  return (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]);
}

// Likewise. `Count` is a multiple of sixteen.
template <std::size_t Count>
float inner(const std::array<float, Count>& p, const std::array<float, Count>& q) {
  std::array<float, 16> lanes{};
  for (std::size_t i = 0; i < Count; i += 16) {
    for (std::size_t j = 0; j < 16; ++j) lanes[j] += p[i + j] * q[i + j];
  }
  return sum_of(lanes);
}

}  // namespace cvpattern
