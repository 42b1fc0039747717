#include "pixels/snapping.h"

#include <algorithm>
#include <array>
#include <optional>

#include "common/quantile.h"
#include "geometry/polygon.h"

namespace cvpattern {
namespace {

using Polygon = std::vector<Point>;

constexpr int kProbes = 10, kSamples = 25;  // along a side, and across it
constexpr float kMinStep = 6;               // grey levels across an edge
constexpr float kMaxGrowth = 0.08F;         // of the area, on becoming a quadrilateral

float grey_at(Pixels pixels, Point p) {
  const Point corner{std::floor(p.x), std::floor(p.y)}, within = p - corner;
  const auto row = [&](float down) {
    const float left = pixels.at(corner + Point{0, down});
    return left + within.x * (pixels.at(corner + Point{1, down}) - left);
  };
  return row(0) + within.y * (row(1) - row(0));
}

// Where an edge runs, as offsets along the side's normal at its two ends.
struct Edge {
  Point normal;
  float start, end;
};

std::optional<Edge> edge_beside(Point from, Point to, Pixels pixels, float reach) {
  const float length = norm(to - from);
  if (length <= 4 * reach) return {};
  const Point normal = 1 / length * Point{to.y - from.y, from.x - to.x};
  const float pitch = 2 * (reach + 0.75F) / (kSamples - 1);
  const int span = std::clamp<int>(std::lround(1.5F / pitch), 1, kSamples / 2);
  const auto along = [](int probe) { return 0.1F + 0.8F * probe / (kProbes - 1); };
  std::array<float, kProbes> offsets{}, steps{};
  for (int probe = 0; probe < kProbes; ++probe) {
    std::array<float, kSamples> greys{};
    for (int i = 0; i < kSamples; ++i) {
      const float offset = pitch * (i - (kSamples - 1) / 2.F);
      greys[i] = grey_at(pixels, from + along(probe) * (to - from) + offset * normal);
      if (i < span || std::abs(greys[i] - greys[i - span]) <= steps[probe]) continue;
      steps[probe] = std::abs(greys[i] - greys[i - span]);
      offsets[probe] = offset - pitch * span / 2;
    }
  }
  // A line through the medians of the two halves, if most probes lie on it.
  constexpr int kHalf = kProbes / 2;
  std::vector<float> near(offsets.begin(), offsets.begin() + kHalf),
      far(offsets.begin() + kHalf, offsets.end());
  const float slope = (quantile(far, 0.5) - quantile(near, 0.5)) / (along(kHalf) - along(0));
  const float start = quantile(near, 0.5) - slope * along(kHalf / 2);
  int on_line = 0;
  for (int probe = 0; probe < kProbes; ++probe) {
    on_line += steps[probe] > kMinStep &&
               std::abs(start + slope * along(probe) - offsets[probe]) < pitch + 0.45F;
  }
  if (on_line < 0.7 * kProbes) return {};
  return Edge{normal, start, start + slope};
}

// Moves the sides that are not `fixed`, and returns which of them found an edge.
std::vector<bool> snap(Polygon& polygon, Pixels pixels, float reach,
                       const std::vector<bool>& fixed = {}) {
  const std::size_t count = polygon.size();
  std::vector<bool> found(count);
  // A corner follows the two sides that meet in it, by least squares, and else stays.
  std::vector<Matrix2> systems(count, 0.02F * Matrix2{});
  Polygon wanted(count);
  for (std::size_t side = 0; side < count; ++side) {
    if (!fixed.empty() && fixed[side]) continue;
    const std::size_t next = (side + 1) % count;
    const auto edge = edge_beside(polygon[side], polygon[next], pixels, reach);
    if (!edge) continue;
    found[side] = true;
    for (const auto& [corner, offset] : {std::pair{side, edge->start}, {next, edge->end}}) {
      systems[corner] = systems[corner] + outer(edge->normal, edge->normal);
      wanted[corner] = wanted[corner] + offset * edge->normal;
    }
  }
  for (std::size_t corner = 0; corner < count; ++corner) {
    const Point move = systems[corner].inverse()(wanted[corner]);
    polygon[corner] = polygon[corner] +
                      Point{std::clamp(move.x, -reach, reach), std::clamp(move.y, -reach, reach)};
  }
  return found;
}

// Drops the sides whose neighbours meet soonest, unless that adds much area.
std::optional<Polygon> quadrilateral(const Polygon& polygon) {
  const ConvexHull hull(polygon);
  Polygon corners = hull.corners();
  float allowance = (1 + kMaxGrowth) * area_of(polygon) - hull.area();
  while (corners.size() > 4 && allowance > 0) {
    const std::size_t count = corners.size();
    float least = INFINITY;
    std::size_t dropped = 0;
    Point replacement;
    for (std::size_t side = 0; side < count; ++side) {
      const Point start = corners[side], end = corners[(side + 1) % count];
      const Point ahead = start - corners[(side + count - 1) % count],
                  back = end - corners[(side + 2) % count];
      const float growth = cross(end - start, back) / cross(ahead, back);
      const float added = growth * std::abs(cross(ahead, end - start)) / 2;
      if (!(growth >= 0 && added < least)) continue;
      least = added;
      dropped = side;
      replacement = start + growth * ahead;
    }
    allowance -= least;
    corners[(dropped + 1) % count] = replacement;
    corners.erase(corners.begin() + static_cast<std::ptrdiff_t>(dropped));
  }
  if (allowance <= 0 || corners.size() != 4) return {};
  return corners;
}

}  // namespace

std::vector<Point> snap_outline(const std::vector<Point>& polygon, Pixels pixels, float reach) {
  if (auto quad = quadrilateral(polygon)) {
    snap(*quad, pixels, 2.5F * reach);
    const std::vector<bool> straight = snap(*quad, pixels, reach);
    const auto sides = std::count(straight.begin(), straight.end(), true);
    if (sides == 3) {  // chance edges nearby may have drawn the fourth side well out
      snap(*quad, pixels, 10 * reach, straight);
      snap(*quad, pixels, reach, straight);
    }
    if (sides >= 3) return *quad;
  }
  Polygon snapped = polygon;
  snap(snapped, pixels, reach);
  return snapped;
}

}  // namespace cvpattern
