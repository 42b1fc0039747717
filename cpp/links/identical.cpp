#include "links/identical.h"

#include <algorithm>

namespace cvpattern {
namespace {

bool same_pixels(Pixels a, Pixels b) {
  return a.data != nullptr && b.data != nullptr && a.width == b.width && a.height == b.height &&
         std::equal(a.data, a.row(a.height), b.data);
}

Region unmasked(const Picture& picture) {
  const Grid grid = picture.grid();
  Region region;
  for (int cell = 0; cell < grid.size(); ++cell) {
    if (picture.pixels.at(grid.centre(cell)) != 0) region.push_back(cell);
  }
  return region;
}

}  // namespace

void link_if_identical(int number_a, const Picture& a, int number_b, const Picture& b,
                       std::vector<Link>& links) {
  if (number_a == number_b || !same_pixels(a.pixels, b.pixels)) return;
  const auto still = [](const Link& link) {
    return link.variant.code() == 0 && norm(link.matches[0].a - link.matches[0].b) < 1;
  };
  if (const auto found = std::find_if(links.begin(), links.end(), still); found != links.end()) {
    found->evidence.identical = true;
    return;
  }
  Link link;
  link.a = number_a;
  link.b = number_b;
  link.region_a = link.region_b = unmasked(a);
  for (const Keypoint& k : a.keypoints) link.matches.push_back({position(k), position(k)});
  link.evidence.elsewhere = 0;
  link.evidence.identical = true;
  if (!link.matches.empty() && !link.region_a.empty()) links.push_back(std::move(link));
}

}  // namespace cvpattern
