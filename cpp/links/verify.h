// From proposals to links, for one pair of images.
#pragma once

#include <vector>

#include "common/span.h"
#include "links/link.h"
#include "links/proposals.h"

namespace cvpattern {

// Grows each proposal by guided matching and checks it against the pixels, if both views have
// them. Proposals map a to b and come strongest first; those that a link explains are passed over.
// `image_a` equals `image_b` for repeats within one image. The links are not yet judged against
// the size of the collection: see link_score.
std::vector<Link> verify(int image_a, const View& a, int image_b, const View& b,
                         Span<Proposal> proposals);

}  // namespace cvpattern
