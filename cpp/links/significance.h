// How unlikely a link is by chance.
#pragma once

#include <cstdint>

#include "links/draft.h"

namespace cvpattern {

// Fills in draft.link.evidence. False if the draft fails a test that no amount of it can make up
// for: its pixels differ, or it is made of parts that any similar lattice or page of type has.
bool weigh(const View& a, const View& b, Draft& draft);

// -log10 of the number of links as good that a collection of `features` features, none of them
// related, would be expected to give. A link counts if this is positive.
double link_score(const Evidence& evidence, std::int64_t features);

}  // namespace cvpattern
