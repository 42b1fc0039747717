// A smooth picture, such as a strip of a blot, at the small size that shows all there is to it.
#pragma once

#include "pixels/plane.h"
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

  int width() const { return plane_.width; }
  int height() const { return plane_.height; }
  // Its pixel (x, y) is at to_picture()({x, y}) in the pixels that it was made from.
  const Matrix3& to_picture() const { return to_picture_; }
  // NaN where it is masked.
  float at(int x, int y) const { return plane_.row(y)[x]; }

  Plane::Sample operator()(Point p) const { return plane_(p); }

 private:
  Plane plane_;
  Matrix3 to_picture_;
};

}  // namespace cvpattern
