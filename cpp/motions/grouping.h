#pragma once

#include "motions/scene.h"

namespace cvpattern::motions {

// Labels each match with its rigid object, from 1 in order of falling size, or with kFalse.
// The matches must be distinct, and in a unit that makes each image about 640 across.
Labels group_matches(Span<Match> matches, const Execution& execution);

}  // namespace cvpattern::motions
