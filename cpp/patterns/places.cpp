#include "patterns/places.h"

#include <algorithm>
#include <utility>

#include "geometry/nearest.h"

namespace cvpattern {
namespace {

// A link as seen from one of its ends.
struct End {
  const Link* link;
  int other, back, slot;  // `back` is the other end's number among those of its picture
  const Region* region;
  Matrix3 to_other;
  bool moving = false;                         // see kMoving
  bool has_twin = false;                       // another link joins the same pictures
  std::vector<bool> carries = {}, shown = {};  // for each cell
  NearestMatch solid = {};                     // its matches, if it has relief
  float zoom = 1;  // of the options' lengths: a clone may be smaller than any thing

  // Off its main plane, a solid's nearest match shows by how much the map misses.
  Point carried(Point p) const {
    if (solid.empty()) return to_other(p);
    const Match m = solid(p);
    return m.b + to_other.jacobian(m.a)(p - m.a);
  }
};

class Follower {
 public:
  Follower(Span<Grid> grids, Span<const Link*> links, const PatternOptions& options)
      : grids_(grids), options_(options), ends_(grids.size()), seen_(grids.size()) {
    for (const Grid& grid : grids) {
      places_.nearest.emplace_back(grid.size(), -1);
      distances_.emplace_back(grid.size(), INFINITY);
    }
    for (const Link* l : links) {
      const int a = ends_[l->a].size(), b = ends_[l->b].size() + (l->a == l->b);
      add_end(l->a, {l, l->b, b, 0, &l->region_a, l->b_from_a});
      add_end(l->b, {l, l->a, a, 0, &l->region_b, l->b_from_a.inverse()});
    }
    for (std::size_t n = 0; n < grids.size(); ++n) give_way(ends_[n], grids[n]);
  }

  Places run(const Execution& execution) && {
    for (int picture = 0; picture < static_cast<int>(ends_.size()); ++picture) {
      for (const End& end : ends_[picture]) {
        execution.poll();
        const float spacing = end.zoom * options_.spacing;
        for (const int cell : *end.region) {
          if (end.carries[cell] && distances_[picture][cell] > spacing * spacing)
            follow(picture, cell);
        }
      }
    }
    for (int picture = 0; picture < static_cast<int>(ends_.size()); ++picture) pair_up(picture);
    return std::move(places_);
  }

 private:
  void add_end(int picture, End end) {
    const Grid& grid = grids_[picture];
    const Evidence& evidence = end.link->evidence;
    end.slot = kSlivers + 1 + ends_[picture].size() % (kSlots - kSlivers - 1);
    if (evidence.frame > 0) end.slot = evidence.frame < options_.sliver ? kSlivers : kCrops;
    // On a page, a small link may hold some words that agree by chance.
    end.moving = !evidence.typeset && evidence.elsewhere > options_.min_elsewhere &&
                 end.region->size() < options_.max_moving_area * grid.size();
    if (evidence.cloned) end.zoom = std::min(side_of(*end.region) / options_.rim_from, 1.F);
    if (end.link->model == Model::kFundamental)
      end.solid = {end.link->matches, end.region == &end.link->region_b};
    end.shown = inner_cells(*end.region, grid, false);
    end.carries = inner_cells(*end.region, grid, side_of(*end.region) > options_.rim_from);
    for (End& known : ends_[picture]) {
      if (known.other == end.other) known.has_twin = end.has_twin = true;
    }
    ends_[picture].push_back(std::move(end));
  }

  // The region of a still scene closes over what moves in it. It gives way where it has no match.
  void give_way(std::vector<End>& ends, const Grid& grid) const {
    const auto still = [&](const End& end) {
      return end.link->evidence.elsewhere <= options_.max_elsewhere &&
             end.region->size() >= options_.min_still_area * grid.size();
    };
    if (std::count_if(ends.begin(), ends.end(), still) < 2) return;  // a scene has three frames
    Region moved;
    for (const End& end : ends) {
      if (end.moving) moved = united(moved, *end.region);
    }
    for (End& end : ends) {
      if (moved.empty() || !still(end)) continue;
      std::vector<bool> matched(grid.size());
      for (const auto [a, b] : end.link->matches) {
        const int cell = grid.cell(end.region == &end.link->region_a ? a : b);
        grid.around(cell, 1, [&](int near) { matched[near] = true; });
      }
      for (const int cell : moved) {
        if (matched[cell]) continue;
        end.shown[cell] = false;
        grid.around(cell, 1, [&](int near) { end.carries[near] = false; });
      }
    }
  }

  // Breadth first, so that few maps are composed and their errors stay small.
  void follow(int picture, int start) {
    const std::size_t first = places_.all.size();
    const auto trajectory = static_cast<int>(paired_.size());
    paired_.emplace_back();
    add({trajectory, picture, grids_[picture].centre(start), {}});
    for (std::size_t next = first; next < places_.all.size(); ++next) {
      const Place from = places_.all[next];
      const int cell = grids_[from.picture].cell(from.at);
      for (const End& end : ends_[from.picture]) {
        if (!end.carries[cell]) continue;
        const std::vector<Point>& seen = seen_[end.other];
        const bool second = !seen.empty() && shows_copy(from.picture, cell, end);
        // Where two motions overlap, a place goes with the stronger alone.
        if (!second || end.other == from.picture) places_.all[next].links.set(end.slot);
        if (end.moving) places_.all[next].links.set(kMoving);
        if (!seen.empty() && !second) continue;
        const End& back = ends_[end.other][end.back];
        const Point at = end.carried(from.at);
        const float apart = std::max(options_.copy_distance * side_of(*back.region),
                                     end.zoom * options_.min_copy_distance);
        const auto same = [&](Point known) { return squared_norm(known - at) < apart * apart; };
        const int there = grids_[end.other].cell(at);
        if (std::none_of(seen.begin(), seen.end(), same) && there >= 0 && back.shown[there]) {
          add({trajectory, end.other, at, end.to_other.jacobian(from.at) * from.linear});
          places_.all[next].links.set(end.slot);
          places_.all.back().links[kSlivers] = end.slot == kSlivers;
        }
      }
    }
    for (std::size_t i = first; i < places_.all.size(); ++i) seen_[places_.all[i].picture].clear();
  }

  // A trajectory that came back to a picture by a long way round may have slipped onto another
  // thing. A second place takes a link within the picture, or two like links from one place.
  bool shows_copy(int picture, int cell, const End& end) const {
    const auto twin = [&](const End& e) {
      return &e != &end && e.other == end.other && e.carries[cell] &&
             end.link->evidence.surprise > options_.twin * e.link->evidence.surprise;
    };
    return end.other == picture ||
           (end.has_twin && std::any_of(ends_[picture].begin(), ends_[picture].end(), twin));
  }

  void add(const Place& place) {
    const auto number = static_cast<int>(places_.all.size());
    const Grid& grid = grids_[place.picture];
    places_.all.push_back(place);
    seen_[place.picture].push_back(place.at);
    grid.around(grid.cell(place.at), 2, [&](int near) {
      const float distance = squared_norm(grid.centre(near) - place.at);
      float& least = distances_[place.picture][near];
      if (distance < least) places_.nearest[place.picture][near] = number;
      least = std::min(least, distance);
    });
  }

  // Pairs the neighbours in each link, across its gaps too.
  void pair_up(int picture) {
    std::vector<int>& nearest = places_.nearest[picture];
    const auto pair = [&](int one, int other, int& last) {
      if (one < 0 || other < 0 || std::exchange(last, one) == one) return;
      const auto [s, t] = std::minmax(places_.all[one].trajectory, places_.all[other].trajectory);
      if (s == t || std::find(paired_[s].begin(), paired_[s].end(), t) != paired_[s].end()) return;
      paired_[s].push_back(t);
      places_.pairs.push_back({one, other});
    };
    const Grid& grid = grids_[picture];
    struct Cell {
      int place, above = -1, before = -1;  // what it was paired with
    };
    std::vector<Cell> cells;
    cells.reserve(nearest.size());
    for (int& place : nearest) cells.push_back({std::exchange(place, -1)});  // until a link has it
    int cropped = -1;  // crops of one picture belong together, even if they do not overlap
    for (const End& end : ends_[picture]) {
      const auto carried = [&](int n) {
        const int place = n < 0 ? -1 : cells[n].place;
        return place >= 0 && places_.all[place].links[end.slot] ? place : -1;
      };
      int before = -1, none = -1;
      for (const int n : *end.region) {
        if (std::exchange(nearest[n], cells[n].place) != cells[n].place)
          ++places_.all[nearest[n]].cells;
        if (carried(n) < 0) continue;
        pair(carried(n - grid.columns), nearest[n], cells[n].above);
        pair(std::exchange(before, nearest[n]), nearest[n], cells[n].before);
      }
      if (end.slot == kCrops) pair(std::exchange(cropped, before), before, none);
    }
  }

  Span<Grid> grids_;
  const PatternOptions& options_;
  std::vector<std::vector<End>> ends_;         // for each picture
  std::vector<std::vector<Point>> seen_;       // for each picture, by the trajectory at hand
  std::vector<std::vector<float>> distances_;  // squared, from each cell to its nearest place
  std::vector<std::vector<int>> paired_;       // for each trajectory, later ones
  Places places_;
};

}  // namespace

Places follow_places(Span<Grid> grids, Span<const Link*> links, const PatternOptions& options,
                     const Execution& execution) {
  return Follower(grids, links, options).run(execution);
}

}  // namespace cvpattern
