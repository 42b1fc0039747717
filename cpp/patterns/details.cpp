#include "patterns/details.h"

#include <algorithm>
#include <map>
#include <utility>

#include "geometry/fitting.h"
#include "patterns/placement.h"

namespace cvpattern {
namespace {

constexpr float kDetail = 0.35F;  // of a full view

// How much of the pattern each member is known to show: the area, in the first member's frame, of
// its largest link to a member that was placed before it, and no more than that one shows.
std::vector<float> areas_shown(const Pattern& pattern, Span<Link> links) {
  std::vector<float> areas(pattern.members.size());
  std::vector<Bond> bonds = pattern.bonds;
  std::stable_sort(bonds.begin(), bonds.end(), [](const Bond& b, const Bond& c) {
    return std::min(b.a, b.b) < std::min(c.a, c.b);
  });
  for (const Bond& bond : bonds) {
    const Link& link = links[bond.link];
    const Match centre = centroid(link.matches);
    const auto [earlier, later] = std::minmax(bond.a, bond.b);
    const bool from_a = earlier == bond.a;
    const Matrix3 to_first = pattern.members[earlier].from_first.inverse();
    const float area = (from_a ? link.region_a : link.region_b).size() *
                       std::abs(to_first.jacobian(from_a ? centre.a : centre.b).determinant());
    if (earlier == 0) areas[0] = std::max(areas[0], area);
    areas[later] = std::max(areas[later], std::min(area, areas[earlier]));
  }
  return areas;
}

// One pattern of the bonds among the members in `details`, and their best bond to a full view.
Pattern detail_pattern(const Pattern& whole, const std::vector<char>& details, Span<Link> links) {
  Pattern pattern;
  std::map<int, int> numbers;
  bool anchored = false;
  for (const Bond& bond : whole.bonds) {
    const int inside = details[bond.a] + details[bond.b];
    if (inside == 0 || (inside == 1 && std::exchange(anchored, true))) continue;
    const Link& link = links[bond.link];
    const auto number = [&](int member, int image, const Region& region) {
      const auto [entry, fresh] = numbers.emplace(member, pattern.members.size());
      if (fresh) pattern.members.push_back({{image, region}, {}, {}});
      return entry->second;
    };
    const int a = number(bond.a, link.a, link.region_a), b = number(bond.b, link.b, link.region_b);
    pattern.bonds.push_back({bond.link, a, b, bond.score});
  }
  place_members(pattern, links);
  return pattern;
}

}  // namespace

std::vector<Pattern> split_off_details(Pattern& pattern, Span<Link> links) {
  const std::size_t count = pattern.members.size();
  const std::vector<float> areas = areas_shown(pattern, links);
  std::vector<char> detail(count);
  for (std::size_t member = 1; member < count; ++member) {
    const auto fuller = [&](float area) { return areas[member] < kDetail * area; };
    const auto full_views = std::count_if(areas.begin(), areas.end(), fuller);
    detail[member] = full_views >= std::max<std::ptrdiff_t>(2, count / 8) &&
                     !pattern.members[member].sighting.whole;
  }
  if (std::count(detail.begin(), detail.end(), 1) == 0) return {};

  // Whatever hangs on the pattern by a detail alone goes with it.
  DisjointSets parts(count);
  for (const Bond& bond : pattern.bonds) {
    if (detail[bond.a] == 0 && detail[bond.b] == 0) parts.join(bond.a, bond.b);
  }
  for (std::size_t member = 0; member < count; ++member) detail[member] = parts.find(member) != 0;
  std::vector<Bond> kept;
  for (const Bond& bond : pattern.bonds) {
    if (detail[bond.a] == 0 && detail[bond.b] == 0) kept.push_back(bond);
    if (detail[bond.a] != 0 && detail[bond.b] != 0) parts.join(bond.a, bond.b);
  }
  if (kept.empty()) return {};

  std::vector<Pattern> split;
  for (int root = 1; root < static_cast<int>(count); ++root) {
    if (parts.find(root) != root) continue;
    for (std::size_t member = 0; member < count; ++member)
      detail[member] = parts.find(member) == root;
    split.push_back(detail_pattern(pattern, detail, links));
  }
  pattern.bonds = std::move(kept);
  place_members(pattern, links);
  return split;
}

}  // namespace cvpattern
