#include "patterns/places.h"

#include <algorithm>
#include <utility>

namespace cvpattern {
namespace {

// A link as seen from one of its ends.
struct End {
  const Link* link;
  int other, slot;
  const Region *region, *other_region;
  Point Match::*here, Match::*there;
  Matrix3 to_other;
  bool moving = false;             // see Place
  bool has_twin = false;           // another link joins the same pictures
  std::vector<bool> carries = {};  // for each cell
  Region yielded = {};             // its cells that show another thing
  std::size_t back = 0;            // the link's other end, among those of that picture
  float zoom = 1;                  // of the options' lengths: a clone may be smaller than any thing

  // Off its main plane, a solid's nearest match shows by how much the map misses.
  Point carried(Point p) const {
    if (link->model != Model::kFundamental) return to_other(p);
    const Match& m = *std::min_element(
        link->matches.begin(), link->matches.end(), [&](const Match& s, const Match& t) {
          return squared_norm(s.*here - p) < squared_norm(t.*here - p);
        });
    return m.*there + to_other.jacobian(m.*here)(p - m.*here);
  }
};

class Follower {
 public:
  Follower(Span<Grid> grids, Span<const Link*> links, const PatternOptions& options)
      : grids_(grids), options_(options), ends_(grids.size()), seen_(grids.size()) {
    places_.nearest.resize(grids.size());
    for (const Link* l : links) {
      add_end(l->a, {l, l->b, 0, &l->region_a, &l->region_b, &Match::a, &Match::b, l->b_from_a});
      add_end(l->b, {l, l->a, 0, &l->region_b, &l->region_a, &Match::b, &Match::a,
                     l->b_from_a.inverse()});
      const std::size_t in_a = ends_[l->a].size() - (l->a == l->b ? 2 : 1);
      ends_[l->a][in_a].back = ends_[l->b].size() - 1;
      ends_[l->b].back().back = in_a;
    }
    for (int picture = 0; picture < static_cast<int>(ends_.size()); ++picture) yield(picture);
  }

  Places run(const Execution& execution) && {
    for (int picture = 0; picture < static_cast<int>(ends_.size()); ++picture) {
      for (const End& end : ends_[picture]) {
        execution.poll();
        const float spacing = end.zoom * options_.spacing;
        for (const int cell : *end.region) {
          if (end.carries[cell] && squared_distance(picture, cell) > spacing * spacing)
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
    end.slot = kCutOuts + 1 + ends_[picture].size() % (kSlots - kCutOuts - 1);
    if (evidence.frame > 0)
      end.slot = end.region->size() > options_.cut_out * grid.size() ? kCutOuts : kSlivers;
    if (evidence.frame >= options_.sliver) end.slot = kCrops;
    // On a page, a small link may hold some words that agree by chance.
    end.moving = !evidence.typeset && evidence.elsewhere > options_.min_elsewhere &&
                 end.region->size() < options_.max_moving_area * grid.size();
    if (evidence.cloned) end.zoom = std::min(side_of(*end.region) / options_.rim_from, 1.F);
    end.carries = inner_cells(*end.region, grid, side_of(*end.region) > options_.rim_from);
    for (End& known : ends_[picture]) {
      if (known.other == end.other) known.has_twin = end.has_twin = true;
    }
    ends_[picture].push_back(std::move(end));
    places_.nearest[picture].resize(grid.size(), -1);
  }

  // The coarse region of a scene closes over what moves in it. It gives way where it has no
  // matches.
  void yield(int picture) {
    const Grid& grid = grids_[picture];
    Region moving;
    for (const End& end : ends_[picture]) {
      if (end.moving) moving = united(moving, *end.region);
    }
    const auto is_still = [&](const End& end) {
      return end.region->size() >= options_.scene * grid.size() &&
             end.link->evidence.elsewhere <= options_.still;
    };
    if (moving.empty() ||
        std::count_if(ends_[picture].begin(), ends_[picture].end(), is_still) < options_.min_frames)
      return;
    for (End& end : ends_[picture]) {
      if (!is_still(end)) continue;
      std::vector<bool> matched(grid.size());
      for (const Match& m : end.link->matches)
        grid.around(std::max(grid.cell(m.*end.here), 0), 1,
                    [&](int near) { matched[near] = true; });
      for (const int cell : moving) {
        if (!matched[cell]) end.yielded.push_back(cell);
      }
      for (const int cell : end.yielded) end.carries[cell] = false;
    }
  }

  float squared_distance(int picture, int cell) const {
    const int place = places_.nearest[picture][cell];
    return place < 0 ? INFINITY
                     : squared_norm(places_.all[place].at - grids_[picture].centre(cell));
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
        places_.all[next].moving |= end.moving;
        if (!seen.empty() && !second) continue;
        const Point at = end.carried(from.at);
        const float apart = std::max(options_.copy_distance * side_of(*end.other_region),
                                     end.zoom * options_.min_copy_distance);
        const auto same = [&](Point known) { return squared_norm(known - at) < apart * apart; };
        const int there = grids_[end.other].cell(at);
        if (std::none_of(seen.begin(), seen.end(), same) && holds(*end.other_region, there) &&
            !holds(ends_[end.other][end.back].yielded, there)) {
          add({trajectory, end.other, at, end.to_other.jacobian(from.at) * from.linear});
          places_.all[next].links.set(end.slot);
          places_.all.back().links[kSlivers] = end.slot == kSlivers || end.slot == kCutOuts;
        }
      }
    }
    for (std::size_t i = first; i < places_.all.size(); ++i) seen_[places_.all[i].picture].clear();
  }

  // A trajectory that came back to a picture by a long way round may have slipped onto another
  // thing. A second place takes a link within the picture, or two links from one place.
  bool shows_copy(int picture, int cell, const End& end) const {
    const auto twin = [&](const End& e) {
      return &e != &end && e.other == end.other && e.carries[cell];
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
      if (squared_norm(grid.centre(near) - place.at) < squared_distance(place.picture, near))
        places_.nearest[place.picture][near] = number;
    });
  }

  // Pairs the neighbours in each link, across its gaps too.
  void pair_up(int picture) {
    std::vector<int>& nearest = places_.nearest[picture];
    const auto pair = [&](int one, int other) {
      if (one < 0 || other < 0 || one == other) return;
      const auto [s, t] = std::minmax(places_.all[one].trajectory, places_.all[other].trajectory);
      if (s == t || std::find(paired_[s].begin(), paired_[s].end(), t) != paired_[s].end()) return;
      paired_[s].push_back(t);
      places_.pairs.push_back({one, other});
    };
    const Grid& grid = grids_[picture];
    std::vector<bool> linked(nearest.size());
    int cropped = -1;  // crops of one picture belong together, even if they do not overlap
    for (const End& end : ends_[picture]) {
      const auto carried = [&](int cell) {
        const int place = cell < 0 ? -1 : nearest[cell];
        return place >= 0 && end.carries[grid.cell(places_.all[place].at)] ? place : -1;
      };
      int before = -1;
      for (const int cell : *end.region) {
        if (nearest[cell] >= 0) places_.all[nearest[cell]].cells += !linked[cell];
        linked[cell] = true;
        const int place = carried(cell);
        if (place < 0) continue;
        pair(carried(cell - grid.columns), place);
        pair(std::exchange(before, place), place);
      }
      if (end.slot == kCrops) pair(std::exchange(cropped, before), before);
    }
    for (std::size_t cell = 0; cell < nearest.size(); ++cell) {
      if (!linked[cell]) nearest[cell] = -1;
    }
  }

  Span<Grid> grids_;
  const PatternOptions& options_;
  std::vector<std::vector<End>> ends_;    // for each picture
  std::vector<std::vector<Point>> seen_;  // for each picture, by the trajectory at hand
  std::vector<std::vector<int>> paired_;  // for each trajectory, later ones
  Places places_;
};

}  // namespace

Places follow_places(Span<Grid> grids, Span<const Link*> links, const PatternOptions& options,
                     const Execution& execution) {
  return Follower(grids, links, options).run(execution);
}

}  // namespace cvpattern
