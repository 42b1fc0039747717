// The edges that the instances of a thing share, when they are laid over one another.
#pragma once

#include <cstdint>
#include <vector>

#include "common/span.h"
#include "pixels/options.h"
#include "pixels/pyramid.h"

namespace cvpattern {

// For each pixel, 1 on the edges of `own` that most of the `overlays` have too, of either sign. All
// have one size, and are 0 where they show nothing. Outside `region`, half of them is not enough.
std::vector<std::uint8_t> shared_edges(Pixels own, Span<Pixels> overlays, Pixels region,
                                       const EdgeOptions& options = {});

}  // namespace cvpattern
