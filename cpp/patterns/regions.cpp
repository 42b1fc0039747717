#include "patterns/regions.h"

#include <algorithm>

#include "common/quantile.h"
#include "geometry/polygon.h"

namespace cvpattern {
namespace {

// For each instance, at its first place, the cells whose places are seen about as often as usual.
std::vector<Region> own_cells(Things& things, const PatternOptions& options) {
  const std::vector<Place>& places = things.places.all;
  std::vector<float> seen(things.all.size()), usual(things.all.size());
  std::vector<std::vector<float>> of_thing(things.all.size());
  for (const Place& place : places) seen[place.trajectory] += things.share_of_shot(place.picture);
  for (int place = 0; place < static_cast<int>(places.size()); ++place) {
    of_thing[things.thing_at(place)].push_back(seen[places[place].trajectory]);
  }
  for (std::size_t thing = 0; thing < usual.size(); ++thing) {
    if (!of_thing[thing].empty()) usual[thing] = quantile(of_thing[thing], options.usual_count);
  }
  std::vector<Region> regions(places.size());
  for (const std::vector<int>& nearest : things.places.nearest) {
    for (int cell = 0; cell < static_cast<int>(nearest.size()); ++cell) {
      const int place = nearest[cell];
      if (place >= 0 &&
          (places[place].moving ||
           seen[places[place].trajectory] > options.min_support * usual[things.thing_at(place)]))
        regions[things.instance_at(place)].push_back(cell);
    }
  }
  return regions;
}

// Whether a part lies in a larger region, or in a notch of it.
bool enclosed(const Region& part, const Region& region, const Grid& grid) {
  std::vector<Point> centres;  // of the cells at the ends of its runs
  for (std::size_t i = 0; i < region.size(); ++i) {
    const bool between = i > 0 && i + 1 < region.size() && region[i + 1] - region[i - 1] == 2;
    const int column = region[i] % grid.columns;
    if (!between || column == 0 || column == grid.columns - 1)
      centres.push_back(grid.centre(region[i]));
  }
  const ConvexHull hull(centres);
  const auto inside = [&](int cell) { return hull.distance(grid.centre(cell)) < grid.side; };
  return part.size() < region.size() &&
         std::count_if(part.begin(), part.end(), inside) > 0.5 * part.size();
}

}  // namespace

std::vector<Pattern> draw_regions(Things& things, Span<Grid> grids, const PatternOptions& options) {
  const std::vector<Region> own = own_cells(things, options);
  std::vector<Region> regions = own;
  for (const Neighbours& each : things.places.pairs) {
    const Relation r = things.relate(each.one, each.other);
    const int host = r.apart[1] < r.apart[0];
    if (!r.related || r.alone[host] > options.seldom * r.together) continue;
    const bool of_shot =
        r.one_shot && r.cells[1 - host] < options.min_fill_of_shot * (r.cells[0] + r.cells[1]);
    for (const auto& pair : r.pairs) {
      const GrowingInstance& around = r.things[host]->instances[pair[host]];
      const int whole = things.instance_at(around.place);
      const Region& part =
          own[things.instance_at(r.things[1 - host]->instances[pair[1 - host]].place)];
      if (of_shot || enclosed(part, own[whole], grids[around.picture]))
        regions[whole] = united(regions[whole], part);
    }
  }
  std::vector<Pattern> patterns;
  for (const Thing& thing : things.all) {
    if (thing.layout.size() < options.min_places) continue;
    std::vector<float> areas;
    areas.reserve(thing.instances.size());
    for (const GrowingInstance& each : thing.instances) areas.push_back(each.area());
    const float largest = quantile(areas, 1), usual = quantile(areas, options.usual_area);
    patterns.emplace_back();
    int last = -1;  // within a picture, the fullest instance comes first
    for (const GrowingInstance& each : thing.instances) {
      const float least = each.picture == last
                              ? options.min_fit_of_copy * largest
                              : options.min_fit * usual * things.in_view(each, thing, {}).unhidden;
      const int number = things.instance_at(each.place);
      if (own[number].empty() || each.area() <= least) continue;
      patterns.back().instances.push_back(
          {last = each.picture, std::move(regions[number]), {}, {}});
    }
  }
  return patterns;
}

}  // namespace cvpattern
