#include "patterns/kinds.h"

#include <algorithm>
#include <set>

#include "geometry/fitting.h"
#include "geometry/polygon.h"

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
bool is_stamped(const Link& link, Span<Grid> grids) {
  const auto [a, b] = centroid(link.matches);
  const Matrix2 linear = link.b_from_a.jacobian(a);
  const float scale = linear.scale();
  const Grid &first = grids[link.a], &second = grids[link.b];
  return link.a != link.b && link.variant.code() == 0 && link.evidence.compared &&
         link.evidence.elsewhere > 0.5F && linear.xx > 0 &&
         std::abs(linear.xy) + std::abs(linear.yx) < 0.06F * scale &&
         same_place(a.x, first.width, b.x, second.width, scale) &&
         same_place(a.y, first.height, b.y, second.height, scale);
}

bool is_overlay(const Pattern& pattern, Span<Grid> grids) {
  const auto stamped = [&](const PatternLink& each) { return is_stamped(each.link, grids); };
  std::set<int> pictures;
  for (const Instance& instance : pattern.instances) pictures.insert(instance.picture);
  return pictures.size() >= 3 && std::count_if(pattern.links.begin(), pattern.links.end(),
                                               stamped) > 0.8 * pattern.links.size();
}

// Whether a pattern is a lesser piece of line drawing in a template, as a tick label or a bar is.
bool is_part_of(const Pattern& pattern, const Pattern& frame, Span<Grid> grids) {
  const Evidence& best = pattern.links.front().link.evidence;
  const auto framed = [&](const Instance& own) {
    return std::any_of(frame.instances.begin(), frame.instances.end(), [&](const Instance& other) {
      if (other.picture != own.picture) return false;
      Box box;
      for (const int cell : other.region) box.add(grids[own.picture].centre(cell));
      return std::any_of(own.region.begin(), own.region.end(),
                         [&](int cell) { return box.holds(grids[own.picture].centre(cell)); });
    });
  };
  return best.ground > 0.5F && best.elsewhere >= 0.3F && pattern.score < 0.5 * frame.score &&
         std::all_of(pattern.instances.begin(), pattern.instances.end(), framed);
}

// Whether the matches of most links of `frame` lie largely on `thing`. A drawing that is smudged in
// one copy, or stands in text that agrees by chance, looks like a template to a link.
bool repeats(const Pattern& frame, const Pattern& thing, Span<Grid> grids) {
  const auto lies_on = [&](const Link& link, int picture, Point Match::* side) {
    return std::any_of(thing.instances.begin(), thing.instances.end(),
                       [&](const Instance& instance) {
                         const auto inside = [&](const Match& m) {
                           return holds(instance.region, grids[picture].cell(m.*side));
                         };
                         return instance.picture == picture &&
                                std::count_if(link.matches.begin(), link.matches.end(), inside) >
                                    0.3 * link.matches.size();
                       });
  };
  const auto on_thing = [&](const PatternLink& each) {
    return lies_on(each.link, each.link.a, &Match::a) && lies_on(each.link, each.link.b, &Match::b);
  };
  return std::count_if(frame.links.begin(), frame.links.end(), on_thing) >
         0.75 * frame.links.size();
}

}  // namespace

bool is_template(const Link& link) {
  return link.evidence.differing > 0.1F && link.evidence.ground > 0.5F;
}

std::vector<Pattern> with_kinds(std::vector<Pattern> things, std::vector<Pattern> templates,
                                Span<Grid> grids) {
  const auto redundant = [&](const Pattern& frame) {
    return std::any_of(things.begin(), things.end(),
                       [&](const Pattern& thing) { return repeats(frame, thing, grids); });
  };
  templates.erase(std::remove_if(templates.begin(), templates.end(), redundant), templates.end());
  for (Pattern& thing : things) {
    const auto holds_it = [&](const Pattern& frame) { return is_part_of(thing, frame, grids); };
    if (is_overlay(thing, grids)) thing.kind = Kind::kOverlay;
    if (std::any_of(templates.begin(), templates.end(), holds_it)) thing.kind = Kind::kTemplate;
  }
  for (Pattern& frame : templates) things.emplace_back(std::move(frame)).kind = Kind::kTemplate;
  return things;
}

}  // namespace cvpattern
