#include "links/repeats.h"

#include <algorithm>
#include <functional>
#include <map>

#include "common/quantile.h"
#include "geometry/fitting.h"

namespace cvpattern {
namespace {

struct Grids {
  Grid a, b;
};

// The part of a link whose points in a satisfy `keep`.
TrackedLink part_of(const TrackedLink& whole, const Grids& grids,
                    const std::function<bool(Point)>& keep) {
  TrackedLink part = whole;
  const Matrix3 a_from_b = part.b_from_a.inverse();
  const auto erase_if = [](auto& values, const auto& condition) {
    values.erase(std::remove_if(values.begin(), values.end(), condition), values.end());
  };
  erase_if(part.region_a, [&](int cell) { return !keep(grids.a.centre(cell)); });
  erase_if(part.region_b, [&](int cell) { return !keep(a_from_b(grids.b.centre(cell))); });
  erase_if(part.tracks, [&](const Match& m) { return !keep(m.a); });
  part.matches.clear();
  part.features.clear();
  for (std::size_t i = 0; i < whole.matches.size(); ++i) {
    if (!keep(whole.matches[i].a)) continue;
    part.matches.push_back(whole.matches[i]);
    if (!whole.features.empty()) part.features.push_back(whole.features[i]);
  }
  if (part.patches) {
    const double share = static_cast<double>(part.tracks.size()) / whole.tracks.size();
    for (int* count : {&part.patches->corners, &part.patches->edges, &part.patches->neutral,
                       &part.patches->differing}) {
      *count = static_cast<int>(*count * share);
    }
  }
  part.evidence.elsewhere = 1;
  return part;
}

// The points of the region that the map leaves about where they are: an axis or a pivot.
std::vector<Point> fixed_points(const Link& link, const Grid& grid) {
  std::vector<Point> fixed;
  for (const int cell : link.region_a) {
    const Point p = grid.centre(cell), q = link.b_from_a(p);
    if (norm(q - p) <= kRegionCell) fixed.push_back(0.5F * (p + q));
  }
  return fixed;
}

// Whether the picture runs on across the mirror's axis. Between two panels there is a plain
// gutter instead, or a background that the mirror does not explain.
bool crosses_axis(const Picture& picture, const TrackedLink& link, const std::vector<Point>& axis,
                  const RepeatOptions& options) {
  if (picture.pixels.data == nullptr) return true;
  const auto astride = [&](const Match& m) {
    return norm(m.b - m.a) < options.axis_width * kRegionCell;
  };
  const double length = std::sqrt(static_cast<double>(link.region_a.size()));
  if (std::count_if(link.tracks.begin(), link.tracks.end(), astride) <
      options.axis_share * std::max<double>(axis.size(), length)) {
    return false;
  }
  std::vector<int> greys;
  greys.reserve(axis.size());
  for (const Point p : axis) greys.push_back(picture.pixels.at(p));
  return quantile(greys, 1 - options.axis_tail) - quantile(greys, options.axis_tail) >
         options.gutter_range;
}

// A way in which a part of an image repeats.
struct Shift {
  Region region;  // where it holds
  Matrix3 map;
  Point step;       // at the region's middle
  float phase = 0;  // copies begin where along() is a whole number

  // The copies are centred on `matches`, which span a whole number of them.
  Shift(Region where, const Matrix3& how, Span<Match> matches, const RepeatOptions& options)
      : region(std::move(where)), map(how) {
    const Point centre = centroid(matches).a;
    step = map(centre) - centre;
    if (!usable()) return;
    std::vector<float> places;
    for (const Match& m : matches) places.push_back(along(m.a));
    const float low = quantile(places, options.end_tail),
                high = quantile(places, 1 - options.end_tail);
    phase = (low + high - std::max(std::floor(high - low + options.last_copy), 1.F)) / 2;
  }

  bool usable() const { return norm(step) > kRegionCell && norm(step) < 1e5F; }
  float along(Point p) const { return dot(p, step) / squared_norm(step) - phase; }
};

// The share of `region` that `shift` moves to another place in `region`.
float self_overlap(const Region& region, const Shift& shift, const Grid& grid) {
  const auto stays = [&](int cell) {
    return holds(shift.region, cell) && holds(region, grid.cell(shift.map(grid.centre(cell))));
  };
  return static_cast<float>(std::count_if(region.begin(), region.end(), stays)) /
         std::max<std::size_t>(region.size(), 1);
}

// Cuts a link where one copy ends and the next begins, and drops the shavings.
void slice(const TrackedLink& link, const Shift& shift, const Grids& grids,
           const RepeatOptions& options, std::vector<TrackedLink>& slices) {
  std::map<float, int> counts;
  int most = 0;
  for (const Match& m : link.matches) most = std::max(most, ++counts[std::floor(shift.along(m.a))]);
  for (const auto& entry : counts) {
    if (entry.second < std::max(options.min_matches, most / options.shaving_ratio)) continue;
    slices.push_back(
        part_of(link, grids, [&](Point p) { return std::floor(shift.along(p)) == entry.first; }));
  }
}

// Two kinds of product on two shelves may repeat at the same step. So a link is cut along `step`
// wherever a band without matches parts it.
std::vector<TrackedLink> lanes(const TrackedLink& link, Point step, const Grids& grids,
                               const RepeatOptions& options) {
  const float gap = options.lane_gap, width = options.lane_width;
  const auto across = [&](Point p) { return cross(step, p) / squared_norm(step); };
  std::vector<float> places;
  places.reserve(link.matches.size());
  for (const Match& m : link.matches) places.push_back(across(m.a));
  std::sort(places.begin(), places.end());
  std::vector<TrackedLink> parts;
  for (std::size_t first = 0, last = 0; last < places.size(); ++last) {
    if (last + 1 < places.size() &&
        (places[last + 1] - places[last] < gap || places[last] - places[first] < width ||
         places.back() - places[last + 1] < width)) {
      continue;
    }
    const float low = places[first] - gap / 2, high = places[last] + gap / 2;
    parts.push_back(
        part_of(link, grids, [&](Point p) { return across(p) > low && across(p) < high; }));
    first = last + 1;
  }
  return parts.size() > 1 ? parts : std::vector{link};
}

bool is_clean_plane(const Link& link, const RepeatOptions& options) {
  return link.model != Model::kFundamental && link.matches.size() >= options.row_matches &&
         link.evidence.differing < options.row_differing;
}

float density(const Link& link) {
  return static_cast<float>(link.matches.size()) / link.region_a.size();
}

// Slices the links until none holds two copies under any of the shifts.
std::vector<TrackedLink> cut_by(std::vector<TrackedLink> pieces, std::vector<Shift> shifts,
                                const Grids& grids, const RepeatOptions& options) {
  std::stable_sort(shifts.begin(), shifts.end(), [](const Shift& s, const Shift& t) {
    return squared_norm(s.step) < squared_norm(t.step);
  });
  for (const Shift& shift : shifts) {
    const auto holds_two = [&](const TrackedLink& piece) {
      const bool own = piece.b_from_a.m == shift.map.m;
      return self_overlap(piece.region_a, shift, grids.a) >
             (own ? options.own_overlap : options.other_overlap);
    };
    if (std::none_of(pieces.begin(), pieces.end(), holds_two)) continue;
    // All links along the row are cut at the same lines, or their copies would not coincide.
    std::vector<int> row = shift.region;
    for (const int cell : shift.region)
      row.push_back(grids.a.cell(shift.map(grids.a.centre(cell))));
    row = make_region(std::move(row));
    std::vector<TrackedLink> cut;
    for (TrackedLink& piece : pieces) {
      if (share_in(piece.region_a, row) > options.in_row || holds_two(piece)) {
        slice(piece, shift, grids, options, cut);
      } else {
        cut.push_back(std::move(piece));
      }
    }
    pieces = std::move(cut);
  }
  return pieces;
}

}  // namespace

std::vector<TrackedLink> separate_copies(const Picture& picture,
                                         const std::vector<TrackedLink>& links,
                                         const RepeatOptions& options) {
  const Grids grids{picture.grid(), picture.grid()};
  std::vector<TrackedLink> pieces, clones;
  std::vector<Shift> shifts;
  for (const TrackedLink& link : links) {
    if (link.matches.empty()) continue;
    const std::vector<Point> fixed = fixed_points(link, grids.a);
    if (!fixed.empty() && (!link.variant.mirrored || crosses_axis(picture, link, fixed, options)))
      continue;
    const Match first = link.matches.front(), centre = centroid(link.matches);
    const Point across = first.b - first.a, step = centre.b - centre.a;
    std::vector<TrackedLink>& own = link.evidence.cloned ? clones : pieces;
    if (norm(link.b_from_a(first.b) - first.a) < options.swap_error * norm(across)) {
      // A map that swaps two copies covers both. One direction is enough.
      own.push_back(
          part_of(link, grids, [&](Point p) { return dot(link.b_from_a(p) - p, across) > 0; }));
    } else if (link.evidence.cloned) {
      own.push_back(link);
    } else if (norm(step) > kRegionCell) {
      for (TrackedLink& lane : lanes(link, step, grids, options)) {
        const Shift shift(lane.region_a, link.b_from_a, lane.matches, options);
        if (shift.usable()) shifts.push_back(shift);
        pieces.push_back(std::move(lane));
      }
    }
  }
  pieces = cut_by(std::move(pieces), std::move(shifts), grids, options);
  pieces.insert(pieces.begin(), clones.begin(), clones.end());
  return pieces;
}

std::vector<TrackedLink> separate_rows(const Picture& a, const Picture& b,
                                       std::vector<TrackedLink> links,
                                       const RepeatOptions& options) {
  std::vector<Shift> shifts;
  for (auto row = links.begin(); row != links.end(); ++row) {
    const Link& main = *row;
    const auto covers = [&](const TrackedLink& other) {
      return share_in(main.region_a, other.region_a) > options.row_overlap;
    };
    if (!is_clean_plane(main, options) || main.evidence.elsewhere < options.row_elsewhere ||
        std::any_of(links.begin(), row, covers))
      continue;
    for (auto other = row + 1; other != links.end(); ++other) {
      const Link& alias = *other;
      // Copies match each other as well as themselves. Tiles that are merely alike match worse.
      if (alias.variant.code() != main.variant.code() || !is_clean_plane(alias, options) ||
          options.row_ratio * alias.matches.size() < main.matches.size() ||
          density(alias) < options.row_density * density(main) ||
          share_in(alias.region_b, main.region_b) < options.row_overlap) {
        continue;
      }
      const Shift shift(united(main.region_a, alias.region_a),
                        main.b_from_a.inverse() * alias.b_from_a, main.matches, options);
      const Matrix2 turn = shift.map.jacobian(centroid(alias.matches).a);
      if (shift.usable() && norm(shift.step) > options.min_step * kRegionCell &&
          turn.xx + turn.yy > options.min_trace)
        shifts.push_back(shift);
    }
  }
  return cut_by(std::move(links), std::move(shifts), {a.grid(), b.grid()}, options);
}

}  // namespace cvpattern
