#pragma once

#include <optional>
#include <vector>

#include "links/guided.h"
#include "links/link.h"
#include "pixels/agreement.h"

namespace cvpattern {

// A link while its pair of images is at hand: it may still be cut up, joined or refused.
struct Draft {
  Link link;
  std::vector<FeatureMatch> features;  // one for each of link.matches
  std::vector<Match> tracks;           // agreeing patches
  std::optional<PatchCounts> patches;  // empty without pixels
  bool panel = false;  // it is one panel of a figure, cut out of the layout around it
};

}  // namespace cvpattern
