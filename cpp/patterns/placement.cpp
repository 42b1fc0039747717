#include "patterns/placement.h"

#include <algorithm>
#include <queue>

#include "geometry/fitting.h"

namespace cvpattern {
namespace {

using Incidence = std::vector<std::vector<int>>;  // for each member, its bonds

Incidence incidence_of(const Pattern& pattern) {
  Incidence incidence(pattern.members.size());
  for (int index = 0; index < static_cast<int>(pattern.bonds.size()); ++index) {
    incidence[pattern.bonds[index].a].push_back(index);
    incidence[pattern.bonds[index].b].push_back(index);
  }
  return incidence;
}

Variant combined(Variant v, Variant w) { return Variant::from_code(v.code() ^ w.code()); }

// Prim's algorithm, from the best attested member of variant `way`, or of any for -1. Returns the
// members in the order reached.
std::vector<int> span_tree(Pattern& pattern, Span<Link> links, int way) {
  std::vector<double> support(pattern.members.size());
  for (const Bond& bond : pattern.bonds) {
    support[bond.a] += bond.score;
    support[bond.b] += bond.score;
  }
  if (way >= 0) {
    for (std::size_t member = 0; member < support.size(); ++member) {
      if (pattern.members[member].variant.code() != way) support[member] = -1;
    }
  }
  const Incidence incidence = incidence_of(pattern);
  std::vector<int> order;
  std::vector<char> reached(support.size());
  std::priority_queue<int, std::vector<int>, std::greater<>> frontier;
  const auto reach = [&](int member) {
    if (order.empty())
      pattern.members[member] = {std::move(pattern.members[member].sighting), {}, {}};
    order.push_back(member);
    reached[member] = 1;
    for (const int bond : incidence[member]) frontier.push(bond);
  };
  reach(static_cast<int>(std::max_element(support.begin(), support.end()) - support.begin()));
  while (!frontier.empty()) {
    const Bond& bond = pattern.bonds[frontier.top()];
    frontier.pop();
    if (reached[bond.a] == reached[bond.b]) continue;
    const Link& link = links[bond.link];
    const bool forward = reached[bond.a] != 0;
    const Member& known = pattern.members[forward ? bond.a : bond.b];
    Member& next = pattern.members[forward ? bond.b : bond.a];
    next.from_first = (forward ? link.b_from_a : link.b_from_a.inverse()) * known.from_first;
    next.variant = combined(known.variant, link.variant);
    reach(forward ? bond.b : bond.a);
  }
  return order;
}

bool agrees(const Bond& bond, const Pattern& pattern, const Link& link) {
  const Member &a = pattern.members[bond.a], &b = pattern.members[bond.b];
  if (combined(a.variant, b.variant).code() != link.variant.code()) return false;
  const Point centre = centroid(link.matches).a;
  const float side = kRegionCell * std::sqrt(static_cast<float>(b.sighting.region.size()));
  return norm((b.from_first * a.from_first.inverse())(centre)-link.b_from_a(centre)) < 0.25F * side;
}

// Refits each member's map to where its neighbours and their links put it, a few times over.
void relax(Pattern& pattern, Span<Link> links) {
  const Incidence incidence = incidence_of(pattern);
  for (int sweep = 0; sweep < 4; ++sweep) {
    for (int index = 0; index < static_cast<int>(incidence.size()); ++index) {
      std::vector<Match> matches;
      int planes = 0;
      for (const int at : incidence[index]) {
        const Bond& bond = pattern.bonds[at];
        const Link& link = links[bond.link];
        if (link.model == Model::kFundamental || ++planes > 8) continue;
        const bool forward = bond.b == index;
        const Matrix3 to_first = pattern.members[forward ? bond.a : bond.b].from_first.inverse();
        for (std::size_t i = 0; i < link.matches.size(); i += 1 + link.matches.size() / 60) {
          const Point a = link.matches[i].a, b = link.b_from_a(a);
          const Match match{to_first(forward ? a : b), forward ? b : a};
          if (match.a.x != Matrix3::kNowhere) matches.push_back(match);
        }
      }
      Matrix3& map = pattern.members[index].from_first;
      if (planes >= 2 && matches.size() >= 12) map = refine_homography(map, matches, 0.7F);
    }
  }
  const Matrix3 drift = pattern.members.front().from_first.inverse();
  for (Member& member : pattern.members) member.from_first = member.from_first * drift;
  pattern.members.front().from_first = {};
}

}  // namespace

void place_members(Pattern& pattern, Span<Link> links) {
  // The first member faces the way that most do, so that the flags mark the exceptions.
  std::array<int, 4> facing{};
  for (const int member : span_tree(pattern, links, -1))
    ++facing[pattern.members[member].variant.code()];
  const auto way =
      static_cast<int>(std::max_element(facing.begin(), facing.end()) - facing.begin());
  const std::vector<int> order = span_tree(pattern, links, way);
  std::vector<int> number(pattern.members.size(), -1);
  Pattern placed{pattern.kind, pattern.score, {}, {}};
  for (const int member : order) {
    number[member] = static_cast<int>(placed.members.size());
    placed.members.push_back(std::move(pattern.members[member]));
  }
  DisjointSets tree(order.size());
  for (const Bond& old : pattern.bonds) {
    const Bond bond{old.link, number[old.a], number[old.b], old.score, old.whole};
    if (bond.a < 0 || bond.b < 0) continue;
    if (tree.join(bond.a, bond.b) || agrees(bond, placed, links[bond.link])) {
      placed.bonds.push_back(bond);
    }
  }
  placed.score = placed.bonds.empty() ? 0 : placed.bonds.front().score;
  pattern = std::move(placed);
  relax(pattern, links);
}

}  // namespace cvpattern
