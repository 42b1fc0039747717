#include "links/frames.h"

#include <algorithm>

namespace cvpattern {

float shared_frame(const Link& link, const Grid& a, const Grid& b, const FrameOptions& options) {
  if (link.a == link.b || link.evidence.elsewhere > options.max_differing) return 0;
  std::vector<char> common(a.size());
  for (int cell = 0; cell < a.size(); ++cell) {
    common[cell] = static_cast<char>(b.cell(link.b_from_a(a.centre(cell))) >= 0);
  }
  const auto area = static_cast<float>(std::count(common.begin(), common.end(), 1));
  if (link.region_a.size() < options.min_matched * area) return 0;
  const float scale = link.b_from_a.jacobian(link.matches.front().a).scale();
  const float share = area / std::max<float>(a.size(), b.size() / (scale * scale));
  if (share > options.same_frame) return share;

  // A thing on a plain ground differs nowhere either, but it does not run into the frame.
  Region border;
  for (int cell = 0; cell < a.size(); ++cell) {
    int neighbours = 0;
    a.around(cell, 1, [&](int near) { neighbours += common[near]; });
    if (common[cell] != 0 && neighbours < 9) border.push_back(cell);
  }
  const int reach = options.reach + static_cast<int>(options.reach_per_side * std::sqrt(area));
  return share_in(border, widened(link.region_a, a, reach)) > options.min_border ? share : 0;
}

}  // namespace cvpattern
