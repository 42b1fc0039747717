#include "patterns/regions.h"

#include <algorithm>

#include "common/quantile.h"

namespace cvpattern {
namespace {

// For each instance, at its first place, the cells whose places are seen about as often as usual.
std::vector<Region> own_cells(Things& things, const PatternOptions& options) {
  const std::vector<Place>& places = things.places.all;
  std::vector<float> seen(things.all.size()), usual(things.all.size());
  std::vector<std::vector<float>> of_thing(things.all.size());
  for (const Place& place : places) ++seen[place.trajectory];
  for (int place = 0; place < static_cast<int>(places.size()); ++place)
    of_thing[things.thing_at(place)].push_back(seen[places[place].trajectory]);
  for (std::size_t thing = 0; thing < usual.size(); ++thing) {
    if (!of_thing[thing].empty()) usual[thing] = quantile(of_thing[thing], options.usual_count);
  }
  std::vector<Region> regions(places.size());
  for (const std::vector<int>& nearest : things.places.nearest) {
    for (int cell = 0; cell < static_cast<int>(nearest.size()); ++cell) {
      const int place = nearest[cell];
      if (place < 0) continue;
      const float least = options.min_support * usual[things.thing_at(place)];
      if (places[place].links[kMoving] || seen[places[place].trajectory] > least)
        regions[things.instance_at(place)].push_back(cell);
    }
  }
  return regions;
}

}  // namespace

std::vector<Pattern> draw_regions(Things& things, const PatternOptions& options) {
  std::vector<Region> regions = own_cells(things, options);
  std::vector<Pattern> patterns;
  for (const Thing& thing : things.all) {
    if (thing.instances.empty()) continue;
    std::vector<float> areas;
    areas.reserve(thing.instances.size());
    for (const GrowingInstance& each : thing.instances) areas.push_back(each.area());
    const float largest = quantile(areas, 1), usual = quantile(areas, options.usual_area);
    std::vector<Instance>& kept = patterns.emplace_back().instances;
    int last = -1;  // within a picture, the fullest instance comes first
    for (const GrowingInstance& each : thing.instances) {
      const float least = each.picture == last
                              ? options.min_fit_of_copy * largest
                              : options.min_fit * usual * things.in_view(each, thing, {}).unhidden;
      const int number = things.instance_at(each.place);
      if (regions[number].empty() || each.area() <= least) continue;
      kept.push_back({last = each.picture, std::move(regions[number]), {}, {}});
    }
  }
  return patterns;
}

}  // namespace cvpattern
