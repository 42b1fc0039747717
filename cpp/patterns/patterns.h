// From links to patterns, with each instance placed relative to the first.
#pragma once

#include <cstdint>
#include <vector>

#include "common/execution.h"
#include "common/span.h"
#include "links/link.h"
#include "patterns/options.h"

namespace cvpattern {

struct Instance {
  int picture = 0;
  Region region;
  Variant variant;     // relative to the first instance
  Matrix3 from_first;  // maps the first instance onto this one
  float visible = 1;   // the share of the pattern that it shows
};

struct PatternLink {
  Link link;  // as far as it lies on the two instances
  int a, b;   // the instances at its ends
  double score;
};

struct Pattern {
  double score = 0;                 // of its best link
  std::vector<Instance> instances;  // the most complete first
  std::vector<PatternLink> links;   // strongest first, one at most for each pair of instances
};

// Keeps the links that are significant in a collection of `features` features and groups them.
// Patterns come strongest first. The order of the links only breaks ties.
std::vector<Pattern> find_patterns(Span<Grid> grids, Span<Link> all, std::int64_t features,
                                   const Execution& execution, const PatternOptions& options = {});

}  // namespace cvpattern
