// How little there is to the pixels around a link's tracks. Each measure is of the image where it
// is less, from 0 to 1.
#pragma once

#include "common/span.h"
#include "pixels/pyramid.h"

namespace cvpattern {

struct PlainnessOptions {
  int samples = 48;       // tracks that are looked at: bounds the cost
  int tone = 8;           // grey levels that one tone spans on either side
  int min_contrast = 80;  // grey levels between a ground and its ink
};

// The share that is one plain grey and the lightest or the darkest there, as the paper of a form
// is. A flat part of a photograph is neither.
float ground_share(Pixels a, Pixels b, Span<Match> tracks, const PlainnessOptions& options = {});

// How far they are flat blocks: the share that is flat, times that of the edges which run in just
// two directions. Such pictures are few in kind, so unrelated ones often look alike.
float block_share(Pixels a, Pixels b, Span<Match> tracks, const PlainnessOptions& options = {});

}  // namespace cvpattern
