// The plain ground that figures, forms and drawings are laid out on.
#pragma once

#include "common/span.h"
#include "pixels/pyramid.h"

namespace cvpattern {

// Of the pixels around the tracks, the share that is one plain grey and the lightest or the
// darkest there, in the image where that is less. A flat part of a photograph is neither.
float ground_share(Pixels a, Pixels b, Span<Match> tracks);

// Whether both images show white or black paper within `radius` pixels of a match.
bool touches_paper(Pixels a, Pixels b, Match match, float radius_a, float radius_b);

}  // namespace cvpattern
