// The pixel check: where two images agree under a map, found by spreading from known matches.
#pragma once

#include <optional>
#include <vector>

#include "common/span.h"
#include "geometry/grid.h"
#include "geometry/polygon.h"
#include "pixels/options.h"
#include "pixels/pyramid.h"

namespace cvpattern {

// Counts of patches, by what compare_patch said of them.
struct PatchCounts {
  int corners = 0, edges = 0, neutral = 0, differing = 0;
};

// What one flood looks for.
struct FloodTask {
  // The size, in a, of the finer keypoints of the more blurred image. Patches grow with it.
  float grain = 1;
  bool inverted = false;  // b is a negative
  bool fine = false;  // patches stay small: larger ones see the lines of a text, and not its words
};

struct Agreement {
  Matrix3 b_from_a;  // refitted to the patches, to a fraction of a pixel
  Region region_a, region_b;
  std::vector<Match> tracks;   // the centres of the agreeing patches
  std::vector<Match> corners;  // those of them that fix a position
  float pixel = 1;             // of the patches, in those of the image that shows them smaller
  PatchCounts inside;          // the convex hull of those
  float differing = 0, elsewhere = 0, ground = 0, contrast = 0;  // see Evidence
  float blocks = 0;                                              // see block_share
  float off_plane = 0;  // the share of corners that the homography misses: relief or parallax
};

// Patches follow their neighbours, not just `b_from_a`, so the region spreads over curved surfaces
// and around the edges of solid ones, and stops where the motion jumps. The patch size grows with
// the area that the seeds span, which bounds the cost, unless the task is `fine`.
// Empty if hardly any patch agrees.
std::optional<Agreement> find_agreement(Pyramid& a, Pyramid& b, const Matrix3& b_from_a,
                                        Span<Match> seeds, FloodTask task,
                                        const FloodOptions& options = {});

}  // namespace cvpattern
