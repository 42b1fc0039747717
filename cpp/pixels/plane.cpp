#include "pixels/plane.h"

#include <algorithm>

namespace cvpattern {

Plane blurred(const Plane& plane, float sigma) {
  const int reach = static_cast<int>(std::ceil(2.5F * sigma)), width = plane.width;
  std::vector<float> weights(reach + 1), line(width + 2 * reach);
  float sum = -1;
  for (int i = 0; i <= reach; ++i) sum += 2 * (weights[i] = std::exp(-i * i / (2 * sigma * sigma)));
  for (float& weight : weights) weight /= sum;
  // `shifted(i)` is the row that lies i steps away.
  const auto convolve = [&](const auto& shifted, float* out) {
    const float* own = shifted(0);
    for (int x = 0; x < width; ++x) out[x] = weights[0] * own[x];
    for (int i = 1; i <= reach; ++i) {
      const float *before = shifted(-i), *after = shifted(i), weight = weights[i];
      for (int x = 0; x < width; ++x) out[x] += weight * (before[x] + after[x]);
    }
  };
  Plane result(width, plane.height);
  float* middle = line.data() + reach;
  for (int y = 0; y < plane.height; ++y) {
    convolve([&](int i) { return plane.row(std::clamp(y + i, 0, plane.height - 1)); }, middle);
    std::fill_n(line.data(), reach, middle[0]);
    std::fill_n(middle + width, reach, middle[width - 1]);
    convolve([&](int i) { return middle + i; }, result.row(y));
  }
  return result;
}

}  // namespace cvpattern
