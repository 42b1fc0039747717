// The pixel check: where two images agree under a map, found by spreading from known matches.
#pragma once

#include <optional>
#include <vector>

#include "common/span.h"
#include "geometry/grid.h"
#include "pixels/pyramid.h"

namespace cvpattern {

// Counts of patches, by what compare_patch said of them.
struct PatchCounts {
  int corners = 0, edges = 0, neutral = 0, differing = 0;
};

struct Agreement {
  Matrix3 b_from_a;  // refitted to the patches, to a fraction of a pixel
  Region region_a, region_b;
  std::vector<Match> tracks;  // the centres of the agreeing patches
  PatchCounts inside;         // the convex hull of those
  PatchCounts outside;        // an estimate for the rest of what both images show
  float off_plane = 0;        // the share of corners that the homography misses: relief or parallax
};

// Patches follow their neighbours, not just `b_from_a`, so the region spreads over curved surfaces
// and around the edges of solid ones, and stops where the motion jumps. The patch size grows with
// the area that the seeds span, which bounds the cost, and with `grain`, the size of the finer
// keypoints that matched in a, which is large if either image is blurred. Empty if hardly any patch
// agrees.
std::optional<Agreement> find_agreement(Pyramid& a, Pyramid& b, const Matrix3& b_from_a,
                                        Span<Match> seeds, float grain, bool inverted);

}  // namespace cvpattern
