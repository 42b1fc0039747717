#pragma once

#include "patterns/patterns.h"

namespace cvpattern {

// Adds a pattern for each set of the thing's instances that links hold together, if it scores
// kMinScore. The most complete instance comes first. Every one gets its variant, its visible share
// and its map from the first: along the strongest links, then adjusted to all of them so that
// errors do not add up. Links that contradict stronger ones are dropped.
void place_instances(Pattern thing, const PatternOptions& options, std::vector<Pattern>& patterns);

}  // namespace cvpattern
