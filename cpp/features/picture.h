// What the default method searches: an image, or a part of one, at its working size.
#pragma once

#include <cstdint>

#include "common/numbers.h"
#include "common/span.h"
#include "features/keypoint.h"
#include "features/variant.h"
#include "geometry/grid.h"
#include "pixels/pyramid.h"

namespace cvpattern {

// Borrowed arrays, in pixels of the working size.
struct Picture {
  Span<Keypoint> keypoints;
  Span<Descriptor> descriptors;  // RootSIFT, of norm 512
  // For each feature, the squared distance to its kIsolationRank-th nearest in this picture. It
  // tells how near an unrelated descriptor comes, however many copies other pictures hold.
  Span<std::int32_t> isolation;
  Pixels pixels;         // has the size always, and data unless the features came without an image
  bool typeset = false;  // it is a page or a figure, and most of its features are of type
  bool smooth = false;   // it has few features and all are alike, as a strip of a blot has
  bool printed = false;  // it is a page, or was printed on one: it wears and warps as paper does
  Pixels closer = {};  // the same at the size at which clones are sought, if there are any to check

  Grid grid() const { return region_grid(pixels.width, pixels.height); }
};

inline constexpr int kIsolationRank = 4;

inline Point position(const Keypoint& k) { return {k.x, k.y}; }

// The cosine and the sine of its angle, to within 0.001. The series of half the angle vectorise.
inline Point direction(const Keypoint& k) {
  constexpr float kRounding = 3 << 22;  // a float this large has no fraction
  const float turns = k.angle / static_cast<float>(2 * kPi),
              whole = (turns + kRounding) - kRounding;
  const float x = static_cast<float>(kPi) * (turns - whole), xx = x * x;
  const float sine = x * (1 - xx / 6 * (1 - xx / 20 * (1 - xx / 43.5F)));
  const float cosine = 1 - xx / 2 * (1 - xx / 12 * (1 - xx / 30 * (1 - xx / 57.5F)));
  return {cosine * cosine - sine * sine, 2 * sine * cosine};
}

}  // namespace cvpattern
