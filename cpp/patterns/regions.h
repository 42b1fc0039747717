#pragma once

#include "patterns/patterns.h"
#include "patterns/relations.h"

namespace cvpattern {

// A pattern for each thing, with only the pictures and regions of its instances. A region is what
// most instances show.
std::vector<Pattern> draw_regions(Things& things, const PatternOptions& options);

}  // namespace cvpattern
