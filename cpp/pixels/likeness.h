// Comparing the grain of a small square with that of another place.
#pragma once

#include "pixels/grain.h"

namespace cvpattern {

inline constexpr int kLikenessSide = 8;

// Energies are mean squares, in grey levels. All are NaN if either place is masked or outside.
struct GrainLikeness {
  float energy = NAN;  // of the stronger
  float left = NAN;    // of their difference, but for a blur and a change of contrast by up to half
  float correlation = NAN;
  // Of the slopes in the direction in which they are least: along an edge, if there is one.
  float weak_energy = NAN, weak_correlation = NAN;
  float square = NAN;  // 1 if all slopes run along rows or columns, and about 0 if any way
  Point shift;         // the square's centre shows best where the map takes centre + shift
  Matrix2 certainty;   // the inverse covariance of that
};

// The square around `centre`, which lies between four pixels, and its image under an affine map.
GrainLikeness compare_grain(const Plane& plane, Point centre, const Matrix3& map);

}  // namespace cvpattern
