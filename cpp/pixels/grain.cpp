#include "pixels/grain.h"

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

Grain grain_of(Pixels pixels) {
  Plane fine(pixels.width, pixels.height);
  std::transform(pixels.data, pixels.row(pixels.height), fine.values.begin(),
                 [](std::uint8_t grey) { return grey == 0 ? NAN : grey; });
  fine = blurred(fine, 1);
  Grain grain;
  for (Plane& band : grain) {
    const Plane coarse = blurred(fine, std::sqrt(3.F));
    band = std::move(fine);
    for (std::size_t i = 0; i < band.values.size(); ++i) band.values[i] -= coarse.values[i];
    fine = Plane((band.width + 1) / 2, (band.height + 1) / 2);
    for (int y = 0; y < fine.height; ++y) {
      for (int x = 0; x < fine.width; ++x) fine.row(y)[x] = coarse.row(2 * y)[2 * x];
    }
  }
  return grain;
}

Matrix3 from_octave(int octave, Pixels pixels, int width, int height) {
  const float x = 1.F * width / pixels.width, y = 1.F * height / pixels.height;
  return Matrix3::affine((1 << octave) * Matrix2{x, 0, 0, y}, {{}, {(x - 1) / 2, (y - 1) / 2}});
}

}  // namespace cvpattern
