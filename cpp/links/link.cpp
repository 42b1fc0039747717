#include "links/link.h"

#include <algorithm>

namespace cvpattern {

// A part with this share of the matches stands for the link: the rim of a small one may go
// elsewhere.
constexpr float kMost = 0.45F;

Link part_between(const Link& link, const Region& a, const Region& b, const Grid& grid_a,
                  const Grid& grid_b) {
  Link part{link.a,
            link.b,
            link.variant,
            link.model,
            link.b_from_a,
            {},
            common(link.region_a, a),
            common(link.region_b, b),
            link.evidence};
  for (const Match& m : link.matches) {
    if (holds(part.region_a, grid_a.cell(m.a)) && holds(part.region_b, grid_b.cell(m.b)))
      part.matches.push_back(m);
  }
  const float kept = static_cast<float>(part.matches.size()) / link.matches.size();
  part.evidence.surprise *= std::min(kept / kMost, 1.F);
  if (kept < kMost) {
    part.evidence.cut = true;
    part.evidence.frame = 0;
    part.evidence.identical = false;
  }
  return part;
}

}  // namespace cvpattern
