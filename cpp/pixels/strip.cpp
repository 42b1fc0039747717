#include "pixels/strip.h"

#include <algorithm>

namespace cvpattern {
namespace {

// Samples `count` places `step` apart from `first`, under a tent that reaches a little past each
// neighbour. `value(i)` is defined from 0 to `size`.
template <class Value, class Store>
void reduce(int size, float first, float step, int count, const Value& value, const Store& store) {
  const float reach = 1.3F * std::max(step, 1.F);
  for (int n = 0; n < count; ++n) {
    const float centre = first + n * step;
    float sum = 0, weights = 0;
    for (int i = std::max(static_cast<int>(std::ceil(centre - reach)), 0);
         i < std::min(static_cast<int>(centre + reach) + 1, size); ++i) {
      const float weight = reach - std::abs(i - centre);
      sum += weight * value(i);
      weights += weight;
    }
    store(n, sum / weights);
  }
}

}  // namespace

Strip::Strip(Pixels pixels, const StripOptions& options) {
  const bool turned = pixels.height > pixels.width;
  const int along = std::max(pixels.width, pixels.height);
  const int across = std::min(pixels.width, pixels.height);
  const float margin = options.margin * (across - 1);
  const float step =
      std::min(across / options.rows, std::sqrt(1.F * along * across / options.min_area));
  const int columns = 1 + static_cast<int>((along - 1 - 2 * margin) / step);
  const int rows = 1 + static_cast<int>((across - 1 - 2 * margin) / step);
  // Centred, so that a flipped picture gives the flipped strip.
  const Point first{(along - 1 - (columns - 1) * step) / 2, (across - 1 - (rows - 1) * step) / 2};
  to_picture_ = turned ? Matrix3::affine({0, step, step, 0}, {{}, {first.y, first.x}})
                       : Matrix3::affine({step, 0, 0, step}, {{}, first});
  std::vector<float> narrow(static_cast<std::size_t>(along) * rows);
  for (int x = 0; x < along; ++x) {
    const auto grey = [&](int y) {
      const std::uint8_t value = turned ? pixels.row(x)[y] : pixels.row(y)[x];
      return value == 0 ? NAN : value;
    };
    reduce(across, first.y, step, rows, grey, [&](int y, float v) { narrow[y * along + x] = v; });
  }
  plane_ = Plane(columns, rows);
  for (int y = 0; y < rows; ++y) {
    reduce(
        along, first.x, step, columns, [&](int x) { return narrow[y * along + x]; },
        [&](int x, float v) { plane_.row(y)[x] = v; });
  }
}

}  // namespace cvpattern
