#pragma once

#include <vector>

#include "patterns/patterns.h"

namespace cvpattern {

// A pattern's instances show much of it. One that shows only a corner or a strip of what the others
// show, and is no crop, is taken out and paired with that same detail in the instance that matches
// it best. Returns those details, as patterns. The members must have been placed.
std::vector<Pattern> split_off_details(Pattern& pattern, Span<Link> links);

}  // namespace cvpattern
