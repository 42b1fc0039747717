// How unlikely a link is by chance.
#pragma once

#include <algorithm>
#include <cstdint>

#include "links/tracked.h"

namespace cvpattern {

// A pattern needs a link this good: real pictures have more in common by chance than the
// independent features that the score assumes. Identical pictures never score less.
inline constexpr double kMinScore = 8;

// Whether a match is of a letter, a brick or a window: a feature with look-alikes in its picture.
inline bool is_bursty(const Picture& a, const Picture& b, const FeatureMatch& match,
                      const SignificanceOptions& options) {
  return std::max(a.isolation[match.a], b.isolation[match.b]) < options.bursty_isolation;
}

// See Evidence::surprise. Matches count only as far as they tell this thing from others of its
// kind, which those in a lattice or a line of type hardly do.
float surprise_of(const Picture& a, const Picture& b, const TrackedLink& link,
                  const SignificanceOptions& options);

// -log10 of the number of links as good that a collection of `features` features, none of them
// related, would be expected to give. A link counts if this is positive.
double link_score(const Evidence& evidence, std::int64_t features);

}  // namespace cvpattern
