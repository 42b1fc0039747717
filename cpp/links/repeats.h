// Several copies in one image.
#pragma once

#include <vector>

#include "links/draft.h"

namespace cvpattern {

// Turns the ways in which an image maps onto itself into links between separate copies. A shift
// along a row maps the row onto most of itself, so it is cut into one link per copy. A symmetry of
// one thing is dropped; two mirrored panels with a gap between them are kept.
std::vector<Draft> separate_copies(const View& view, const std::vector<Draft>& drafts);

// Two images that each hold a row of copies match in several ways, one step apart. Those drafts,
// which come strongest first, are cut into one for each pair of copies. Two views of a whole scene
// are left whole, whatever repeats in it.
std::vector<Draft> separate_rows(const View& a, const View& b, std::vector<Draft> drafts);

}  // namespace cvpattern
