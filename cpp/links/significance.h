// How unlikely a link is by chance.
#pragma once

#include <algorithm>
#include <cstdint>

#include "links/draft.h"

namespace cvpattern {

// A feature with look-alikes this near in its own image is stock: a letter, a brick, a window.
inline bool is_stock(const View& a, const View& b, const FeatureMatch& match) {
  return std::max(a.isolation[match.a], b.isolation[match.b]) < 230 * 230;
}

// Sets the link's evidence.surprise. Matches count only as far as they tell this
// thing from others of its kind, which those in a lattice or a line of type hardly do.
void weigh(const View& a, const View& b, Draft& draft);

// -log10 of the number of links as good that a collection of `features` features, none of them
// related, would be expected to give. A link counts if this is positive.
double link_score(const Evidence& evidence, std::int64_t features);

}  // namespace cvpattern
