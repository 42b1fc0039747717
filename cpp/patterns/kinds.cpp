#include "patterns/kinds.h"

#include <algorithm>
#include <set>

#include "geometry/fitting.h"

namespace cvpattern {
namespace {

// Whether a coordinate is the same in two images, from either edge or as a share of the side.
bool same_place(float a, int side_a, float b, int side_b, float scale) {
  const float error =
      std::min({std::abs(a * scale - b), std::abs((side_a - a) * scale - (side_b - b)),
                std::abs((a - side_a / 2.F) * scale - (b - side_b / 2.F)),
                std::abs(a * side_b / side_a - b)});
  return error < 0.012F * side_b;
}

// Upright, at one place in both frames, on pictures that otherwise differ.
bool is_stamped(const Link& link, Span<ImageSize> images) {
  const auto [a, b] = centroid(link.matches);
  const Matrix2 linear = link.b_from_a.jacobian(a);
  const float scale = linear.scale();
  const ImageSize first = images[link.a], second = images[link.b];
  return link.a != link.b && link.variant.code() == 0 && link.evidence.elsewhere > 0.5F &&
         linear.xx > 0 && std::abs(linear.xy) + std::abs(linear.yx) < 0.06F * scale &&
         same_place(a.x, first.width, b.x, second.width, scale) &&
         same_place(a.y, first.height, b.y, second.height, scale);
}

}  // namespace

bool is_template(const Link& link) {
  return link.evidence.differing > 0.1F && link.evidence.ground > 0.5F;
}

bool is_part_of_template(const Pattern& pattern, Span<Pattern> templates, Span<Link> links) {
  const Link& best = links[pattern.bonds.front().link];
  if (best.evidence.ground <= 0.5F || best.evidence.elsewhere < 0.3F) return false;
  return std::any_of(templates.begin(), templates.end(), [&](const Pattern& frame) {
    const auto framed = [&](const Member& own) {
      return std::any_of(frame.members.begin(), frame.members.end(), [&](const Member& other) {
        return other.sighting.image == own.sighting.image;
      });
    };
    return pattern.score < 0.5 * frame.score &&
           std::all_of(pattern.members.begin(), pattern.members.end(), framed);
  });
}

bool is_overlay(const Pattern& pattern, Span<ImageSize> images, Span<Link> links) {
  const auto stamped = [&](const Bond& bond) { return is_stamped(links[bond.link], images); };
  std::set<int> stamped_images;
  for (const Member& member : pattern.members) stamped_images.insert(member.sighting.image);
  return stamped_images.size() >= 3 && std::count_if(pattern.bonds.begin(), pattern.bonds.end(),
                                                     stamped) > 0.8 * pattern.bonds.size();
}

}  // namespace cvpattern
