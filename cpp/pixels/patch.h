// Whether a small patch of one image shows in another.
#pragma once

#include "geometry/transform.h"
#include "pixels/options.h"
#include "pixels/pyramid.h"

namespace cvpattern {

inline constexpr int kPatchSide = 12;

enum class Likeness : char {
  kUnseen,   // outside an image, or masked
  kNeutral,  // too flat or too noisy to tell
  kDiffers,
  kEdge,    // agrees, but only has structure in one direction, as unrelated edges often do
  kCorner,  // agrees, and fixes a position
};

inline bool agrees(Likeness v) { return v == Likeness::kEdge || v == Likeness::kCorner; }

struct PatchMatch {
  Likeness likeness = Likeness::kUnseen;
  Point b;  // the refined centre, in b's pixels
  Matrix2
      certainty;  // of b: its inverse covariance, up to a factor; the larger eigenvalue is about 1
  float contrast = 0;    // the deviation of the grey levels, in the flatter of the two patches
  float off_centre = 0;  // pixels from its middle to that of its edges
};

// Compares the patch of `a` whose top left pixel is (left, top) with the patch of `b` around
// `guess`, whose axes are the columns of `axes`. The guess is refined by Lucas and Kanade's method,
// by up to two pixels of a. Brightness, contrast and a linear shading are ignored. With `inverted`,
// b is taken as a negative.
PatchMatch compare_patch(Pixels a, int left, int top, Pixels b, Point guess, const Matrix2& axes,
                         bool inverted, const PatchOptions& options = {});

}  // namespace cvpattern
