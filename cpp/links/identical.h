#pragma once

#include <vector>

#include "features/picture.h"
#include "links/link.h"

namespace cvpattern {

// Two pictures with the same pixels need no other evidence, however plain they are. Marks the link
// of theirs that moves nothing, or adds one over all that is not masked.
void link_if_identical(int number_a, const Picture& a, int number_b, const Picture& b,
                       std::vector<Link>& links);

}  // namespace cvpattern
