#pragma once

#include "patterns/patterns.h"
#include "patterns/relations.h"

namespace cvpattern {

// A pattern for each thing, with only the pictures and regions of its instances. A region is what
// most instances show, and the parts that the thing never lacks.
std::vector<Pattern> draw_regions(Things& things, Span<Grid> grids, const PatternOptions& options);

}  // namespace cvpattern
