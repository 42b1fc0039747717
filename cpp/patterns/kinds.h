#pragma once

#include "patterns/patterns.h"

namespace cvpattern {

// Tells overlays and templates from things. The members must have been placed.
Kind kind_of(const Pattern& pattern, Span<ImageSize> images, Span<Link> links);

}  // namespace cvpattern
