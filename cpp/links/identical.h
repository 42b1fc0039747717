#pragma once

#include <vector>

#include "features/picture.h"
#include "links/link.h"

namespace cvpattern {

// Two pictures with the same pixels need no other evidence, however plain they are. Gives them a
// link over all that is not masked, in place of the one that moves nothing, if they have that.
void link_if_identical(int number_a, const Picture& a, int number_b, const Picture& b,
                       std::vector<Link>& links);

}  // namespace cvpattern
