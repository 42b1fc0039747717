#include "pixels/pyramid.h"

#include <algorithm>

namespace cvpattern {

Pixels Pyramid::level(int index) {
  while (static_cast<int>(levels_.size()) <= index) {
    const Pixels fine = levels_.back();
    const int width = fine.width / 2, height = fine.height / 2;
    std::uint8_t* data = storage_.emplace_back(static_cast<std::size_t>(width) * height).data();
    for (int y = 0; y < height; ++y) {
      const std::uint8_t *upper = fine.row(2 * y), *lower = fine.row(2 * y + 1);
      std::uint8_t* out = data + static_cast<std::size_t>(y) * width;
      for (int x = 0; x < width; ++x) {
        const std::uint8_t a = upper[2 * x], b = upper[2 * x + 1];
        const std::uint8_t c = lower[2 * x], d = lower[2 * x + 1];
        const bool hidden = std::min(std::min(a, b), std::min(c, d)) == 0;
        out[x] = hidden ? 0 : (a + b + c + d + 2) / 4;
      }
    }
    levels_.push_back({data, width, height});
  }
  return levels_[index];
}

}  // namespace cvpattern
