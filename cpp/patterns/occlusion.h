#pragma once

#include "common/execution.h"
#include "patterns/instances.h"

namespace cvpattern {

// Joins patterns that are one thing seen through different gaps, such as a desk around different
// books. A link joins two instances if what it leaves of each is hidden in the other image: beyond
// the frame, or behind an instance of a third pattern. What is left of two covers that share a
// logo is in plain view, so they stay apart.
void join_hidden(Span<ImageSize> images, Span<Link> links, Instances& instances,
                 const Execution& execution);

}  // namespace cvpattern
