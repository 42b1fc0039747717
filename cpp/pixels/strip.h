// A smooth picture, such as a strip of a blot, at the small size that shows all there is to it.
#pragma once

#include <vector>

#include "geometry/transform.h"
#include "pixels/pyramid.h"

namespace cvpattern {

struct StripOptions {
  float rows = 28;        // about those of a strip in print; finer detail is the compression's,
  float min_area = 3000;  // but a squarer picture keeps this many pixels
  float margin = 0.09F;   // of its height, on every side: a frame may be drawn there
};

// Without its margin, and with its longer side from left to right.
class Strip {
 public:
  explicit Strip(Pixels pixels, const StripOptions& options = {});

  int width() const { return width_; }
  int height() const { return height_; }
  // Its pixel (x, y) is at to_picture()({x, y}) in the pixels that it was made from.
  const Matrix3& to_picture() const { return to_picture_; }
  // NaN where it is masked.
  float at(int x, int y) const { return values_[y * width_ + x]; }

  struct Sample {
    float value;
    Point slope;
  };
  // Bilinear. NaN outside.
  Sample operator()(Point p) const {
    if (!(p.x >= 0 && p.y >= 0 && p.x < width_ - 1 && p.y < height_ - 1)) return {NAN, {}};
    const int x = static_cast<int>(p.x), y = static_cast<int>(p.y);
    const float right = p.x - x, down = p.y - y, *v = &values_[y * width_ + x];
    const float upper = v[1] - v[0], lower = v[width_ + 1] - v[width_];
    const float top = v[0] + right * upper, bottom = v[width_] + right * lower;
    return {top + down * (bottom - top), {upper + down * (lower - upper), bottom - top}};
  }

 private:
  int width_, height_;
  Matrix3 to_picture_;
  std::vector<float> values_;
};

}  // namespace cvpattern
