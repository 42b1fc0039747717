#pragma once

#include <optional>
#include <vector>

#include "links/guided.h"
#include "links/link.h"
#include "pixels/agreement.h"

namespace cvpattern {

// A link with all that it was found from. It exists while its pair of pictures is at hand, and may
// still be cut up, joined or refused.
struct TrackedLink : Link {
  std::vector<FeatureMatch> features;  // one for each match, or none if it rests on pixels alone
  std::vector<Match> tracks;           // agreeing patches
  std::optional<PatchCounts> patches;  // empty without pixels
  bool smooth = false;                 // SmoothCheck or find_clones has given its surprise
  float blocks = 0;                    // see block_share
};

}  // namespace cvpattern
