// What the default method searches: an image, or a part of one, at its working size.
#pragma once

#include <cstdint>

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
  Pixels closer = {};  // the same at the size at which clones are sought, if there are any to check

  Grid grid() const { return region_grid(pixels.width, pixels.height); }
};

inline constexpr int kIsolationRank = 4;

inline Point position(const Keypoint& k) { return {k.x, k.y}; }
inline Point direction(const Keypoint& k) { return {std::cos(k.angle), std::sin(k.angle)}; }

}  // namespace cvpattern
