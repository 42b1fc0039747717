#pragma once

#include "patterns/patterns.h"

namespace cvpattern {

// Lines and labels on a plain ground, with content between them that differs.
bool is_template(const Link& link);

// The patterns of the other links and those of the templates' links, each with its kind.
std::vector<Pattern> with_kinds(std::vector<Pattern> things, std::vector<Pattern> templates,
                                Span<Grid> grids);

}  // namespace cvpattern
