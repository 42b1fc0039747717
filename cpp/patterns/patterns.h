// Patterns, with each instance placed relative to the first.
#pragma once

#include <cstdint>
#include <vector>

#include "common/execution.h"
#include "patterns/instances.h"

namespace cvpattern {

struct Member {
  Sighting sighting;
  Variant variant;     // relative to the first member
  Matrix3 from_first;  // maps the first member onto this one
};

struct Bond {
  int link;  // index into the links given
  int a, b;  // the members at its ends
  double score;
  bool whole = false;  // the link explains all that the two images have in common
};

enum class Kind : int {
  kObject,
  kOverlay,   // at the same place on unrelated pictures: a watermark or a timestamp
  kTemplate,  // a frame, axes or labels around content that differs
};

struct Pattern {
  Kind kind = Kind::kObject;
  double score = 0;             // of its best link
  std::vector<Member> members;  // the best attested first
  std::vector<Bond> bonds;      // strongest first, one at most for each pair of members
};

// Keeps the links that are significant in a collection of `features` features and groups them.
// Patterns come strongest first, templates last. The order of the links only breaks ties.
std::vector<Pattern> find_patterns(Span<ImageSize> images, Span<Link> links, std::int64_t features,
                                   const Execution& execution);

}  // namespace cvpattern
