#include "pixels/grain.h"

#include <algorithm>

namespace cvpattern {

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
