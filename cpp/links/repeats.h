// Several copies in one image.
#pragma once

#include <vector>

#include "links/tracked.h"

namespace cvpattern {

// Turns the ways in which an image maps onto itself into links between separate copies. A shift
// along a row maps the row onto most of itself, so it is cut into one link per copy. A symmetry of
// one thing is dropped; two mirrored panels with a gap between them are kept. A clone stays
// whole: its grain is its own, whatever repeats under it.
std::vector<TrackedLink> separate_copies(const Picture& picture,
                                         const std::vector<TrackedLink>& links,
                                         const RepeatOptions& options);

// Two images that each hold a row of copies match in several ways, one step apart. Those links,
// which come strongest first, are cut into one for each pair of copies. Two views of a whole scene
// are left whole, whatever repeats in it.
std::vector<TrackedLink> separate_rows(const Picture& a, const Picture& b,
                                       std::vector<TrackedLink> links,
                                       const RepeatOptions& options);

}  // namespace cvpattern
