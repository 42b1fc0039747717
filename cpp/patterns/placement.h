#pragma once

#include "patterns/patterns.h"

namespace cvpattern {

// Puts the best attested member first and gives every member its variant and its map from the
// first: along the strongest bonds, then adjusted to all of them so that errors do not add up.
// Bonds that contradict the stronger ones are dropped, and so are members that none reaches.
void place_members(Pattern& pattern, Span<Link> links);

}  // namespace cvpattern
