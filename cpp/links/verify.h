// From proposals to links, for one pair of pictures.
#pragma once

#include <vector>

#include "common/span.h"
#include "features/picture.h"
#include "links/link.h"
#include "links/options.h"
#include "proposals/proposal.h"

namespace cvpattern {

// Checks each proposal against the pixels, if both pictures have them, after guided matching has
// grown it, unless it is dense. Proposals may be from either picture, and come strongest first;
// those that a link explains are passed over. The two numbers are equal for repeats within one
// picture. The links are not yet judged against the size of the collection: see link_score.
std::vector<Link> verify(int number_a, const Picture& a, int number_b, const Picture& b,
                         Span<Proposal> proposals, const LinkOptions& options = {});

}  // namespace cvpattern
