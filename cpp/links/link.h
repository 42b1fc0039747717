// Two regions that were verified to show the same thing.
#pragma once

#include <vector>

#include "features/variant.h"
#include "geometry/grid.h"

namespace cvpattern {

enum class Model : int { kAffine, kHomography, kFundamental };

// What speaks for a link. None of it depends on the other images, so it can be stored.
struct Evidence {
  // -log10 of the probability that one wrong guess gathers these matches and agreeing patches.
  float surprise = 0;
  float differing = 0;     // the share of the textured patches that differ, within the link's hull
  float elsewhere = 1;     // the same share, over all that both images show under the link's map
  float ground = 0;        // the share of the agreeing pixels that are one plain grey, as paper is
  float frame = 0;         // between copies and crops, the share of the larger frame that both show
  bool identical = false;  // the two pictures have the same pixels, and the map moves none
  bool compared = false;   // there were pixels; if not, all but the surprise keeps its default
  bool cut = false;    // it is the lesser part of a link, so the pictures agree beyond its regions
  float contrast = 0;  // grey levels: the usual deviation in its patches, where they are fainter
  bool typeset = false;  // both pictures are: see Picture
  bool cloned = false;   // their grain agrees, all over the hull of its matches
};

struct Link {
  int a = 0, b = 0;  // pictures
  Variant variant;
  Model model = Model::kAffine;
  Matrix3 b_from_a;  // for a solid object, of its dominant plane
  std::vector<Match> matches;
  Region region_a, region_b;
  Evidence evidence;
};

// The part of a link that joins two regions. A lesser part has less of its surprise.
Link part_between(const Link& link, const Region& a, const Region& b, const Grid& grid_a,
                  const Grid& grid_b);

}  // namespace cvpattern
