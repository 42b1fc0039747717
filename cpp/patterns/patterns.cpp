#include "patterns/patterns.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <tuple>

#include "links/significance.h"
#include "patterns/details.h"
#include "patterns/grouping.h"
#include "patterns/kinds.h"
#include "patterns/placement.h"

namespace cvpattern {

namespace {

// The patterns of the links in `order`, which come strongest first.
std::vector<Pattern> patterns_of(Span<ImageSize> images, Span<Link> links,
                                 const std::vector<int>& order, std::int64_t features,
                                 const Execution& execution) {
  std::vector<Link> significant;
  significant.reserve(order.size());
  for (const int index : order) significant.push_back(links[index]);
  Instances instances = group_links(images, significant, execution);

  std::vector<Pattern> patterns;
  std::map<int, std::pair<int, int>> places;  // of each instance: its pattern and its number there
  for (const std::vector<int>& members : instances.by_pattern()) {
    Pattern& pattern = patterns.emplace_back();
    for (const int instance : members) {
      places[instance] = {patterns.size() - 1, pattern.members.size()};
      pattern.members.push_back({std::move(instances[instance]), {}, {}});
    }
  }
  std::set<std::pair<int, int>> joined;
  for (std::size_t rank = 0; rank < order.size(); ++rank) {
    const int a = instances.current(instances.ends[rank][0]);
    const int b = instances.current(instances.ends[rank][1]);
    if (a < 0 || b < 0 || a == b || places[a].first != places[b].first) continue;
    if (!joined.emplace(std::min(a, b), std::max(a, b)).second) continue;
    patterns[places[a].first].bonds.push_back({order[rank], places[a].second, places[b].second,
                                               link_score(significant[rank].evidence, features),
                                               fills_frames(significant[rank], images)});
  }
  const auto unbonded = [](const Pattern& pattern) { return pattern.bonds.empty(); };
  patterns.erase(std::remove_if(patterns.begin(), patterns.end(), unbonded), patterns.end());

  parallel_for(patterns.size(), execution, [&](std::size_t index, int) {
    Pattern& pattern = patterns[index];

    place_members(pattern, links);
  });
  for (std::size_t index = 0, count = patterns.size(); index < count; ++index) {
    for (Pattern& detail : split_off_details(patterns[index], links)) {
      patterns.push_back(std::move(detail));
    }
  }
  const auto weak = [](const Pattern& pattern) { return pattern.score < kMinScore; };
  patterns.erase(std::remove_if(patterns.begin(), patterns.end(), weak), patterns.end());
  return patterns;
}

// Whether the matches of every link of `frame` lie largely on one of `things`. A drawing that is
// smudged in one copy, or stands in text that agrees by chance, looks like a template to a link.
bool repeats_a_thing(const Pattern& frame, const std::vector<Pattern>& things,
                     Span<ImageSize> images, Span<Link> links) {
  const auto lies_on = [&](const Pattern& thing, const Link& link, int image, Point Match::* side) {
    return std::any_of(thing.members.begin(), thing.members.end(), [&](const Member& member) {
      const auto inside = [&](const Match& m) {
        return holds(member.sighting.region, images[image].grid().cell(m.*side));
      };
      return member.sighting.image == image &&
             std::count_if(link.matches.begin(), link.matches.end(), inside) >
                 0.3 * link.matches.size();
    });
  };
  return std::any_of(things.begin(), things.end(), [&](const Pattern& thing) {
    return std::all_of(frame.bonds.begin(), frame.bonds.end(), [&](const Bond& bond) {
      const Link& link = links[bond.link];
      return lies_on(thing, link, link.a, &Match::a) && lies_on(thing, link, link.b, &Match::b);
    });
  });
}

}  // namespace

std::vector<Pattern> find_patterns(Span<ImageSize> images, Span<Link> links, std::int64_t features,
                                   const Execution& execution) {
  std::vector<int> order(links.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](int i, int j) {
    return links[i].evidence.surprise > links[j].evidence.surprise;
  });
  // Templates are grouped apart, so that a copied chart does not drown among those with its axes.
  std::vector<int> of_things, of_templates;
  for (const int index : order) {
    if (link_score(links[index].evidence, features) <= 0) continue;
    (is_template(links[index]) ? of_templates : of_things).push_back(index);
  }
  std::vector<Pattern> patterns = patterns_of(images, links, of_things, features, execution);
  for (Pattern& pattern : patterns) {
    if (is_overlay(pattern, images, links)) pattern.kind = Kind::kOverlay;
  }
  std::vector<Pattern> templates;
  for (Pattern& pattern : patterns_of(images, links, of_templates, features, execution)) {
    pattern.kind = Kind::kTemplate;
    if (!repeats_a_thing(pattern, patterns, images, links)) templates.push_back(std::move(pattern));
  }
  for (Pattern& pattern : patterns) {
    if (is_part_of_template(pattern, templates, links)) pattern.kind = Kind::kTemplate;
  }
  std::move(templates.begin(), templates.end(), std::back_inserter(patterns));
  std::stable_sort(patterns.begin(), patterns.end(), [](const Pattern& p, const Pattern& q) {
    return std::tuple(p.kind == Kind::kTemplate, -p.score) <
           std::tuple(q.kind == Kind::kTemplate, -q.score);
  });
  return patterns;
}

}  // namespace cvpattern
