// Checking a clone. Two windows or two dots share their edges, and a clone shares the grain along
// and between them too, up to what compression leaves.
#pragma once

#include <vector>

#include "features/picture.h"
#include "links/options.h"
#include "links/tracked.h"
#include "pixels/grain.h"
#include "proposals/proposal.h"

namespace cvpattern {

// The clones among the proposals of propose_clones, in a picture that has its closer pixels. The
// matches of each span it. Their pictures' numbers are not set.
std::vector<TrackedLink> find_clones(const Picture& picture, Span<Proposal> proposals,
                                     const CloneOptions& options);

}  // namespace cvpattern
