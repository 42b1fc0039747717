#include "patterns/patterns.h"

#include <algorithm>
#include <set>

#include "links/significance.h"
#include "patterns/placement.h"
#include "patterns/regions.h"

namespace cvpattern {

std::vector<Pattern> find_patterns(Span<Grid> grids, Span<Link> all, std::int64_t features,
                                   const Execution& execution, const PatternOptions& options) {
  std::vector<const Link*> links;
  for (const Link& link : all) {
    // Any picture resembles itself here and there, so a weak link within one is not followed.
    if (link_score(link.evidence, features) > (link.a == link.b ? kMinScore : 0))
      links.push_back(&link);
  }
  std::stable_sort(links.begin(), links.end(), [](const Link* l, const Link* m) {
    return l->evidence.surprise > m->evidence.surprise;
  });
  Things things(grids, follow_places(grids, links, options, execution), options, execution);
  std::vector<Pattern> drawn = draw_regions(things, options);

  std::vector<std::vector<std::array<int, 2>>> where(grids.size());  // patterns and their instances
  for (int pattern = 0; pattern < static_cast<int>(drawn.size()); ++pattern) {
    int number = 0;
    for (const Instance& each : drawn[pattern].instances)
      where[each.picture].push_back({pattern, number++});
  }
  // A small thing may be round, and show two pictures little of the same.
  const auto fits = [&](const Region& linked, const Instance& each) {
    return linked.size() >= options.min_fit_of_weak * each.region.size() ||
           each.region.size() < options.max_moving_area * grids[each.picture].size();
  };
  std::set<std::array<int, 3>> joined;
  for (const Link* link : links) {
    execution.poll();
    std::vector<std::pair<int, PatternLink>> parts;  // with their patterns
    std::size_t most = 0;
    const bool weak = link_score(link->evidence, features) < kMinScore;
    for (const auto [number, a] : where[link->a]) {
      const std::vector<Instance>& own = drawn[number].instances;
      if (!overlaps(own[a].region, link->region_a)) continue;
      for (const auto [other, b] : where[link->b]) {
        if (other != number || a == b || !overlaps(own[b].region, link->region_b)) continue;
        Link part =
            part_between(*link, own[a].region, own[b].region, grids[link->a], grids[link->b]);
        const double score = std::max(link_score(part.evidence, features), 0.0);
        most = std::max(most, part.matches.size());
        if (weak && !(fits(part.region_a, own[a]) && fits(part.region_b, own[b]))) continue;
        if (!part.matches.empty()) parts.push_back({number, {std::move(part), a, b, score}});
      }
    }
    for (auto& [number, part] : parts) {
      if (!joined.insert({number, std::min(part.a, part.b), std::max(part.a, part.b)}).second)
        continue;
      // A link vouches only for the pattern that it is mostly of, and not for a part of that.
      if (part.link.matches.size() == most)
        drawn[number].score = std::max(drawn[number].score, part.score);
      drawn[number].links.push_back(std::move(part));
    }
  }
  std::vector<Pattern> patterns;
  for (Pattern& pattern : drawn) {
    execution.poll();
    if (pattern.score >= kMinScore) place_instances(std::move(pattern), options, patterns);
  }
  std::stable_sort(patterns.begin(), patterns.end(),
                   [](const Pattern& p, const Pattern& q) { return p.score > q.score; });
  return patterns;
}

}  // namespace cvpattern
