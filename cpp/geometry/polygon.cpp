#include "geometry/polygon.h"

#include <algorithm>
#include <limits>
#include <tuple>

#include "common/quantile.h"

namespace cvpattern {

std::vector<Point> without_strays(const std::vector<Point>& points, float factor) {
  if (points.empty()) return {};
  std::vector<float> xs, ys, distances;
  for (const Point p : points) {
    xs.push_back(p.x);
    ys.push_back(p.y);
  }
  const Point middle{quantile(xs, 0.5), quantile(ys, 0.5)};
  for (const Point p : points) distances.push_back(norm(p - middle));
  const float limit = factor * quantile(distances, 0.5);
  std::vector<Point> kept;
  for (const Point p : points) {
    if (norm(p - middle) <= limit) kept.push_back(p);
  }
  return kept;
}

ConvexHull::ConvexHull(std::vector<Point> points) {
  const auto before = [](Point p, Point q) { return std::tie(p.x, p.y) < std::tie(q.x, q.y); };
  std::sort(points.begin(), points.end(), before);
  const auto same = [&](Point p, Point q) { return !before(p, q); };
  points.erase(std::unique(points.begin(), points.end(), same), points.end());
  if (points.size() < 3) {
    corners_ = std::move(points);
    return;
  }
  for (int half = 0; half < 2; ++half) {
    const std::size_t start = corners_.size();
    for (const Point p : points) {
      while (corners_.size() >= start + 2 &&
             cross(corners_.back() - corners_[corners_.size() - 2], p - corners_.back()) <= 0) {
        corners_.pop_back();
      }
      corners_.push_back(p);
    }
    corners_.pop_back();
    std::reverse(points.begin(), points.end());
  }
}

float area_of(const std::vector<Point>& polygon) {
  float twice = 0;
  for (std::size_t i = 2; i < polygon.size(); ++i)
    twice += cross(polygon[i - 1] - polygon[0], polygon[i] - polygon[0]);
  return std::abs(twice) / 2;
}

float ConvexHull::width() const {
  if (corners_.size() < 3) return 0;
  float narrowest = std::numeric_limits<float>::infinity();
  Point from = corners_.back();
  for (const Point to : corners_) {
    float farthest = 0;
    for (const Point p : corners_) farthest = std::max(farthest, cross(to - from, p - from));
    narrowest = std::min(narrowest, farthest / norm(to - from));
    from = to;
  }
  return narrowest;
}

float ConvexHull::distance(Point p) const {
  float nearest = std::numeric_limits<float>::infinity();
  if (corners_.empty()) return nearest;
  bool inside = corners_.size() >= 3;
  Point from = corners_.back();
  for (const Point to : corners_) {
    const Point edge = to - from, offset = p - from;
    if (cross(edge, offset) <= 0) {
      inside = false;
      const float along = std::clamp(dot(offset, edge) / (squared_norm(edge) + 1e-20F), 0.F, 1.F);
      nearest = std::min(nearest, squared_norm(offset - along * edge));
    }
    from = to;
  }
  return inside ? 0 : std::sqrt(nearest);
}

}  // namespace cvpattern
