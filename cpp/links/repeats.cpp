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

// The part of a draft whose points in a satisfy `keep`.
Draft part_of(const Draft& whole, const Grids& grids, const std::function<bool(Point)>& keep) {
  Draft part = whole;
  Link& link = part.link;
  const Matrix3 a_from_b = link.b_from_a.inverse();
  const auto erase_if = [](auto& values, const auto& condition) {
    values.erase(std::remove_if(values.begin(), values.end(), condition), values.end());
  };
  erase_if(link.region_a, [&](int cell) { return !keep(grids.a.centre(cell)); });
  erase_if(link.region_b, [&](int cell) { return !keep(a_from_b(grids.b.centre(cell))); });
  erase_if(part.tracks, [&](const Match& m) { return !keep(m.a); });
  link.matches.clear();
  part.features.clear();
  for (std::size_t i = 0; i < whole.features.size(); ++i) {
    if (!keep(whole.link.matches[i].a)) continue;
    link.matches.push_back(whole.link.matches[i]);
    part.features.push_back(whole.features[i]);
  }
  if (part.patches) {
    const double share = static_cast<double>(part.tracks.size()) / whole.tracks.size();
    for (int* count : {&part.patches->corners, &part.patches->edges, &part.patches->neutral,
                       &part.patches->differing}) {
      *count = static_cast<int>(*count * share);
    }
  }
  link.evidence.elsewhere = 1;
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
bool crosses_axis(const View& view, const Draft& draft, const std::vector<Point>& axis) {
  if (view.pixels.data == nullptr) return true;
  const auto astride = [](const Match& m) { return norm(m.b - m.a) < 1.5F * kRegionCell; };
  const double length = std::sqrt(static_cast<double>(draft.link.region_a.size()));
  if (std::count_if(draft.tracks.begin(), draft.tracks.end(), astride) <
      0.15 * std::max<double>(axis.size(), length)) {
    return false;
  }
  std::vector<int> greys;
  greys.reserve(axis.size());
  for (const Point p : axis) greys.push_back(view.pixels.at(p));
  return quantile(greys, 0.875) - quantile(greys, 0.125) > 16;
}

// A way in which a part of an image repeats.
struct Shift {
  Region region;  // where it holds
  Matrix3 map;
  Point step;       // at the region's middle
  float phase = 0;  // copies begin where along() is a whole number

  // The copies are centred on `matches`, which span a whole number of them.
  Shift(Region where, const Matrix3& how, Span<Match> matches)
      : region(std::move(where)), map(how) {
    const Point centre = centroid(matches).a;
    step = map(centre) - centre;
    if (!usable()) return;
    std::vector<float> places;
    for (const Match& m : matches) places.push_back(along(m.a));
    const float low = quantile(places, 0.01), high = quantile(places, 0.99);
    phase = (low + high - std::max(std::floor(high - low + 0.75F), 1.F)) / 2;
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

// Cuts a draft where one copy ends and the next begins, and drops the shavings.
void slice(const Draft& draft, const Shift& shift, const Grids& grids, std::vector<Draft>& slices) {
  std::map<float, int> counts;
  int most = 0;
  for (const Match& m : draft.link.matches)
    most = std::max(most, ++counts[std::floor(shift.along(m.a))]);
  for (const auto& entry : counts) {
    if (entry.second < std::max(4, most / 5)) continue;
    slices.push_back(
        part_of(draft, grids, [&](Point p) { return std::floor(shift.along(p)) == entry.first; }));
  }
}

// Two kinds of product on two shelves may repeat at the same step. So a draft is cut along `step`
// wherever a band without matches, a fifth of the step wide, parts it.
std::vector<Draft> lanes(const Draft& draft, Point step, const Grids& grids) {
  constexpr float kGap = 0.2F, kMinLane = 0.6F;
  const auto across = [&](Point p) { return cross(step, p) / squared_norm(step); };
  std::vector<float> places;
  places.reserve(draft.link.matches.size());
  for (const Match& m : draft.link.matches) places.push_back(across(m.a));
  std::sort(places.begin(), places.end());
  std::vector<Draft> parts;
  for (std::size_t first = 0, last = 0; last < places.size(); ++last) {
    if (last + 1 < places.size() &&
        (places[last + 1] - places[last] < kGap || places[last] - places[first] < kMinLane ||
         places.back() - places[last + 1] < kMinLane)) {
      continue;
    }
    const float low = places[first] - kGap / 2, high = places[last] + kGap / 2;
    parts.push_back(
        part_of(draft, grids, [&](Point p) { return across(p) > low && across(p) < high; }));
    first = last + 1;
  }
  return parts.size() > 1 ? parts : std::vector{draft};
}

bool is_clean_plane(const Link& link) {
  return link.model != Model::kFundamental && link.matches.size() >= 16 &&
         link.evidence.differing < 0.2F;
}

float density(const Link& link) {
  return static_cast<float>(link.matches.size()) / link.region_a.size();
}

// Slices the drafts until none holds two copies under any of the shifts.
std::vector<Draft> cut_by(std::vector<Draft> pieces, std::vector<Shift> shifts,
                          const Grids& grids) {
  std::stable_sort(shifts.begin(), shifts.end(), [](const Shift& s, const Shift& t) {
    return squared_norm(s.step) < squared_norm(t.step);
  });
  for (const Shift& shift : shifts) {
    const auto holds_two = [&](const Draft& piece) {
      const bool own = piece.link.b_from_a.m == shift.map.m;
      return self_overlap(piece.link.region_a, shift, grids.a) > (own ? 0.02F : 0.25F);
    };
    if (std::none_of(pieces.begin(), pieces.end(), holds_two)) continue;
    // All links along the row are cut at the same lines, or their copies would not coincide.
    std::vector<int> row = shift.region;
    for (const int cell : shift.region)
      row.push_back(grids.a.cell(shift.map(grids.a.centre(cell))));
    row = make_region(std::move(row));
    std::vector<Draft> cut;
    for (Draft& piece : pieces) {
      if (share_in(piece.link.region_a, row) > 0.6F || holds_two(piece)) {
        slice(piece, shift, grids, cut);
      } else {
        cut.push_back(std::move(piece));
      }
    }
    pieces = std::move(cut);
  }
  return pieces;
}

}  // namespace

std::vector<Draft> separate_copies(const View& view, const std::vector<Draft>& drafts) {
  const Grids grids{view.grid(), view.grid()};
  std::vector<Draft> pieces;
  std::vector<Shift> shifts;
  for (const Draft& draft : drafts) {
    const Link& link = draft.link;
    if (link.matches.empty()) continue;
    const std::vector<Point> fixed = fixed_points(link, grids.a);
    if (!fixed.empty() && (!link.variant.mirrored || crosses_axis(view, draft, fixed))) continue;
    const Match first = link.matches.front(), centre = centroid(link.matches);
    const Point across = first.b - first.a, step = centre.b - centre.a;
    if (norm(link.b_from_a(first.b) - first.a) < 0.2F * norm(across)) {
      // A map that swaps two copies covers both. One direction is enough.
      pieces.push_back(
          part_of(draft, grids, [&](Point p) { return dot(link.b_from_a(p) - p, across) > 0; }));
    } else if (norm(step) > kRegionCell) {
      for (Draft& lane : lanes(draft, step, grids)) {
        const Shift shift(lane.link.region_a, link.b_from_a, lane.link.matches);
        if (shift.usable()) shifts.push_back(shift);
        pieces.push_back(std::move(lane));
      }
    }
  }
  return cut_by(std::move(pieces), std::move(shifts), grids);
}

std::vector<Draft> separate_rows(const View& a, const View& b, std::vector<Draft> drafts) {
  std::vector<Shift> shifts;
  for (auto row = drafts.begin(); row != drafts.end(); ++row) {
    const Link& main = row->link;
    const auto covers = [&](const Draft& other) {
      return share_in(main.region_a, other.link.region_a) > 0.3F;
    };
    if (!is_clean_plane(main) || main.evidence.elsewhere < 0.3F ||
        std::any_of(drafts.begin(), row, covers))
      continue;
    for (auto other = row + 1; other != drafts.end(); ++other) {
      const Link& echo = other->link;
      // Copies match each other as well as themselves. Tiles that are merely alike match worse.
      if (echo.variant.code() != main.variant.code() || !is_clean_plane(echo) ||
          3 * echo.matches.size() < main.matches.size() || density(echo) < 0.7F * density(main) ||
          share_in(echo.region_b, main.region_b) < 0.3F) {
        continue;
      }
      const Shift shift(united(main.region_a, echo.region_a),
                        main.b_from_a.inverse() * echo.b_from_a, main.matches);
      const Matrix2 turn = shift.map.jacobian(centroid(echo.matches).a);
      if (shift.usable() && norm(shift.step) > 6 * kRegionCell && turn.xx + turn.yy > 1.5F)
        shifts.push_back(shift);
    }
  }
  return cut_by(std::move(drafts), std::move(shifts), {a.grid(), b.grid()});
}

}  // namespace cvpattern
