#include "patterns/placement.h"

#include <algorithm>
#include <queue>

#include "common/disjoint_sets.h"
#include "common/quantile.h"
#include "geometry/fitting.h"
#include "links/significance.h"

namespace cvpattern {
namespace {

// For each instance, its links.
std::vector<std::vector<int>> incidence_of(const Pattern& pattern) {
  std::vector<std::vector<int>> incidence(pattern.instances.size());
  for (int index = 0; index < static_cast<int>(pattern.links.size()); ++index) {
    for (const int end : {pattern.links[index].a, pattern.links[index].b})
      incidence[end].push_back(index);
  }
  return incidence;
}

Variant combined(Variant v, Variant w) { return Variant::from_code(v.code() ^ w.code()); }

// Prim's algorithm. Returns the instances in the order reached.
std::vector<int> span_tree(Pattern& pattern, int root) {
  const auto incidence = incidence_of(pattern);
  std::vector<int> order;
  std::vector<char> reached(incidence.size());
  std::priority_queue<int, std::vector<int>, std::greater<>> frontier;
  const auto reach = [&](int instance) {
    order.push_back(instance);
    reached[instance] = 1;
    for (const int used : incidence[instance]) frontier.push(used);
  };
  pattern.instances[root].variant = {};
  pattern.instances[root].from_first = {};
  reach(root);
  while (!frontier.empty()) {
    const PatternLink& used = pattern.links[frontier.top()];
    frontier.pop();
    if (reached[used.a] == reached[used.b]) continue;
    const Link& link = used.link;
    const bool forward = reached[used.a] != 0;
    const Instance& known = pattern.instances[forward ? used.a : used.b];
    Instance& next = pattern.instances[forward ? used.b : used.a];
    next.from_first = (forward ? link.b_from_a : link.b_from_a.inverse()) * known.from_first;
    next.variant = combined(known.variant, link.variant);
    reach(forward ? used.b : used.a);
  }
  return order;
}

bool agrees(const PatternLink& used, const Pattern& pattern) {
  const Link& link = used.link;
  const Instance &a = pattern.instances[used.a], &b = pattern.instances[used.b];
  if (combined(a.variant, b.variant).code() != link.variant.code()) return false;
  const Point centre = centroid(link.matches).a;
  const float side = side_of(b.region);
  return norm((b.from_first * a.from_first.inverse())(centre)-link.b_from_a(centre)) < 0.25F * side;
}

// Refits each instance's map to where its neighbours and their links put it, a few times over.
void relax(Pattern& pattern) {
  const auto incidence = incidence_of(pattern);
  for (int sweep = 0; sweep < 4; ++sweep) {
    for (int index = 0; index < static_cast<int>(incidence.size()); ++index) {
      std::vector<Match> matches;
      int planes = 0;
      for (const int at : incidence[index]) {
        const PatternLink& used = pattern.links[at];
        const Link& link = used.link;
        if (link.model == Model::kFundamental || ++planes > 8) continue;
        const bool forward = used.b == index;
        const Matrix3 to_first = pattern.instances[forward ? used.a : used.b].from_first.inverse();
        for (std::size_t i = 0; i < link.matches.size(); i += 1 + link.matches.size() / 60) {
          const Point a = link.matches[i].a, b = link.b_from_a(a);
          const Match match{to_first(forward ? a : b), forward ? b : a};
          if (match.a.x != Matrix3::kNowhere) matches.push_back(match);
        }
      }
      Matrix3& map = pattern.instances[index].from_first;
      if (planes >= 2 && matches.size() >= 12) map = refine_homography(map, matches, 0.7F);
    }
  }
  const Matrix3 drift = pattern.instances.front().from_first.inverse();
  for (Instance& instance : pattern.instances) instance.from_first = instance.from_first * drift;
  pattern.instances.front().from_first = {};
}

// The pattern of the instances that links join to `start`.
Pattern placed(Pattern& thing, int start, std::vector<char>& taken, const PatternOptions& options) {
  const std::vector<int> reached = span_tree(thing, start);
  std::vector<Point> middles(thing.instances.size());
  std::vector<double> support(thing.instances.size());
  for (auto each = thing.links.rbegin(); each != thing.links.rend(); ++each) {
    const Match centre = centroid(each->link.matches);
    middles[each->a] = centre.a;
    middles[each->b] = centre.b;
    support[each->a] += each->score;
    support[each->b] += each->score;
  }
  std::array<int, 4> facing{};
  std::vector<float> areas;  // in cells of `start`
  for (const int number : reached) {
    Instance& each = thing.instances[number];
    taken[number] = 1;
    ++facing[each.variant.code()];
    each.visible = each.region.size() *
                   std::abs(each.from_first.inverse().jacobian(middles[number]).determinant());
    areas.push_back(std::isfinite(each.visible) ? each.visible : 0);
  }
  const float full = quantile(areas, options.usual_area);
  for (const int number : reached) {
    Instance& each = thing.instances[number];
    const float rim = 1 + kRegionCell / side_of(each.region);  // that a small region may lack
    each.visible = each.visible * rim < options.complete * full ? each.visible / full : 1;
  }
  // The first faces the way that most do, so that the flags mark the exceptions.
  const auto merit = [&](int number) {
    const Instance& each = thing.instances[number];
    return std::tuple(each.visible, facing[each.variant.code()], support[number]);
  };
  const int first = *std::max_element(reached.begin(), reached.end(),
                                      [&](int i, int j) { return merit(i) < merit(j); });

  Pattern pattern;
  std::vector<int> numbers(thing.instances.size(), -1);
  for (const int number : span_tree(thing, first)) {
    numbers[number] = static_cast<int>(pattern.instances.size());
    pattern.instances.push_back(std::move(thing.instances[number]));
  }
  DisjointSets tree(pattern.instances.size());
  for (const PatternLink& old : thing.links) {
    if (numbers[old.a] < 0 || numbers[old.b] < 0) continue;
    PatternLink each{old.link, numbers[old.a], numbers[old.b], old.score};
    if (tree.join(each.a, each.b) || agrees(each, pattern))
      pattern.links.push_back(std::move(each));
  }
  pattern.score = pattern.links.empty() ? 0 : pattern.links.front().score;
  relax(pattern);
  return pattern;
}

}  // namespace

void place_instances(Pattern thing, const PatternOptions& options, std::vector<Pattern>& patterns) {
  std::stable_sort(thing.links.begin(), thing.links.end(),
                   [](const PatternLink& l, const PatternLink& m) { return l.score > m.score; });
  std::vector<char> taken(thing.instances.size());
  for (const PatternLink& each : thing.links) {
    if (each.score >= kMinScore && taken[each.a] == 0)
      patterns.push_back(placed(thing, each.a, taken, options));
  }
}

}  // namespace cvpattern
