#include "links/identical.h"

#include <algorithm>

namespace cvpattern {
namespace {

bool same_pixels(Pixels a, Pixels b) {
  return a.data != nullptr && b.data != nullptr && a.width == b.width && a.height == b.height &&
         std::equal(a.data, a.row(a.height), b.data);
}

// The darkest and the lightest pixel stand in for keypoints, unless the picture is blank.
std::vector<Point> extremes(Pixels pixels) {
  constexpr int kBlank = 40;  // grey levels
  const std::uint8_t *first = pixels.data, *last = pixels.row(pixels.height);
  const auto unmasked_first = [](std::uint8_t p, std::uint8_t q) {
    return p != 0 && (q == 0 || p < q);
  };
  const std::uint8_t *dark = std::min_element(first, last, unmasked_first),
                     *light = std::max_element(first, last);
  if (*light - *dark < kBlank) return {};
  const Grid grid(pixels.width, pixels.height, 1);
  return {grid.centre(static_cast<int>(dark - first)),
          grid.centre(static_cast<int>(light - first))};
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
  Link link{number_a,       number_b,    {},
            Model::kAffine, {},          {},
            unmasked(a),    unmasked(b), {0, 0, 0, 0, 1, true, true}};
  for (const Keypoint& k : a.keypoints) link.matches.push_back({position(k), position(k)});
  if (link.matches.empty()) {
    for (const Point p : extremes(a.pixels)) link.matches.push_back({p, p});
  }
  if (link.matches.empty() || link.region_a.empty()) return;
  const auto still = [](const Link& other) {
    return other.variant.code() == 0 && norm(other.matches[0].a - other.matches[0].b) < 1;
  };
  if (const auto found = std::find_if(links.begin(), links.end(), still); found != links.end()) {
    link.evidence.surprise = found->evidence.surprise;
    links.erase(found);
  }
  links.insert(links.begin(), std::move(link));
}

}  // namespace cvpattern
