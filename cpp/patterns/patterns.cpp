#include "patterns/patterns.h"

#include <algorithm>
#include <set>

#include "links/significance.h"
#include "patterns/placement.h"
#include "patterns/regions.h"

namespace cvpattern {
namespace {

using Links = std::vector<const Link*>;  // strongest first
using Whereabouts =
    std::vector<std::vector<std::array<int, 2>>>;  // pattern and instance, by picture

Whereabouts whereabouts(const std::vector<Pattern>& patterns, std::size_t pictures) {
  Whereabouts found(pictures);
  for (int pattern = 0; pattern < static_cast<int>(patterns.size()); ++pattern) {
    int number = 0;
    for (const Instance& each : patterns[pattern].instances)
      found[each.picture].push_back({pattern, number++});
  }
  return found;
}

std::vector<Pattern> patterns_of(Span<Grid> grids, const Links& links, std::int64_t features,
                                 const PatternOptions& options, const Execution& execution) {
  std::vector<std::array<int, 2>> duplicates;
  for (const Link* link : links) {
    if (link->evidence.frame > options.duplicate) duplicates.push_back({link->a, link->b});
  }
  const std::vector<int> shots = connected_components(grids.size(), duplicates);
  Things things(grids, shots, follow_places(grids, links, options, execution), options, execution);
  std::vector<Pattern> drawn = draw_regions(things, grids, options);

  const Whereabouts where = whereabouts(drawn, grids.size());
  std::set<std::array<int, 3>> joined;
  for (const Link* link : links) {
    execution.poll();
    std::vector<std::pair<int, PatternLink>> parts;  // with their patterns
    std::size_t most = 0;
    for (const auto [number, a] : where[link->a]) {
      const std::vector<Instance>& own = drawn[number].instances;
      if (!overlaps(own[a].region, link->region_a)) continue;
      for (const auto [other, b] : where[link->b]) {
        if (other != number || a == b || !overlaps(own[b].region, link->region_b)) continue;
        Link part =
            part_between(*link, own[a].region, own[b].region, grids[link->a], grids[link->b]);
        const double score = std::max(link_score(part.evidence, features), 0.0);
        most = std::max(most, part.matches.size());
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
  return patterns;
}

}  // namespace

std::vector<Pattern> find_patterns(Span<Grid> grids, Span<Link> links, std::int64_t features,
                                   const Execution& execution, const PatternOptions& options) {
  Links significant;
  for (const Link& link : links) {
    if (link_score(link.evidence, features) > 0) significant.push_back(&link);
  }
  std::stable_sort(significant.begin(), significant.end(), [](const Link* l, const Link* m) {
    return l->evidence.surprise > m->evidence.surprise;
  });
  std::vector<Pattern> patterns = patterns_of(grids, significant, features, options, execution);
  std::stable_sort(patterns.begin(), patterns.end(),
                   [](const Pattern& p, const Pattern& q) { return p.score > q.score; });
  return patterns;
}

}  // namespace cvpattern
