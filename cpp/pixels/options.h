// The thresholds of the pixel check.
#pragma once

namespace cvpattern {

struct PatchOptions {
  float agreement = 0.75F;    // correlation that unrelated patches hardly reach after alignment
  float disagreement = 0.5F;  // correlation below which blur and noise are no excuse
  float faint = 1.2F;         // grey levels: below this deviation, agreement means nothing
  float plain = 5;            // above this one, disagreement is not just noise
  float max_shift = 2.2F;     // pixels: further, and alignment has slid onto something else
  float damping = 0.02F;      // share of the gradients' energy: keeps an edge from sliding along
  // Alignment gives up below the first correlation, which rises by the second at each step.
  float hopeless = 0.1F, hopeless_step = 0.2F;
  // Squared pixels: a step this small ends it, for a patch that agrees and for one that does not.
  float settled = 0.16F, stalled = 0.04F;
  float corner = 0.12F;  // determinant over squared trace of the gradients, to fix both directions
};

// Region growing. Distances are in cells, of one patch each, unless they say otherwise.
struct FloodOptions {
  PatchOptions patch;

  float stray_factor = 3;          // seeds this many median distances out do not set the patch size
  float patch_budget = 500;        // patches within the seeds' hull, at most: bounds the cost
  float patches_per_seed = 12;     // at most, so that a few far seeds do not make patches coarse
  float finest_grain = 2.6F;       // pixels: the size of a sharp image's usual keypoint
  float finest_grain_of_type = 5;  // on a page, whose keypoints are of words
  int seeds_per_corner = 8;        // with more, the patches are too large to see the texture

  int reach = 4;             // steps taken from a corner without meeting another
  int differing_cost = 3;    // of those steps, for crossing a patch that differs
  int min_corners = 3;       // the fewest that fix an affine map
  int passes = 4;            // from the seeds, each with the refitted map,
  double min_growth = 1.15;  // while the region still grows by this factor
  float retry_distance =
      0.8F;                    // pixels of the level: a patch is sought again if its guess moved so
  float fit_tolerance = 0.6F;  // pixels of the level: what aligned patches err by
  float off_plane = 1.5F;      // pixels of the level: a corner further from the map shows relief

  float min_contrast = 0.25F;  // of the median patch: fainter ones may be a shadow that moves along
  int min_neighbours = 3;      // agreeing cells among 3 x 3: lone ones agree by chance
  int min_corners_near = 2;    // among 5 x 5: an edge far from corners may slide
  float off_centre = 2;        // pixels: type that lies further out in a patch is only a scrap
  int clear_majority = 5;      // of agreeing over differing patches, to settle a cell's side
  float outside_samples = 120;  // patches that estimate what differs beyond the region
};

// Edges are compared in windows of 5 x 5 pixels. Energies are those of Sobel's gradients.
struct EdgeOptions {
  float likeness = 0.8F;  // correlation of the gradients, for an edge to be shared
  // The least energy that a window counts with: that of noise, plus this share of the region's
  // mean.
  float noise = 20, shadow = 0.02F;
  int min_near = 12;  // shared pixels among 9 x 9: unrelated edges line up, but not for long
};

}  // namespace cvpattern
