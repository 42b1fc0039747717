// Links between copies and crops, whose regions end at a frame and not where the content changes.
#pragma once

#include "links/link.h"
#include "links/options.h"

namespace cvpattern {

// If the link explains all that its two pictures have in common, the share of the larger frame
// that this is. Otherwise 0.
float shared_frame(const Link& link, const Grid& a, const Grid& b, const FrameOptions& options);

}  // namespace cvpattern
