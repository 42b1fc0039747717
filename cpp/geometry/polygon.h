#pragma once

#include <algorithm>
#include <vector>

#include "geometry/transform.h"

namespace cvpattern {

// The points that are at most `factor` times as far from their middle as the median one is.
std::vector<Point> without_strays(const std::vector<Point>& points, float factor);

float area_of(const std::vector<Point>& polygon);

// The upright box around some points.
struct Box {
  Point low{INFINITY, INFINITY}, high{-INFINITY, -INFINITY};

  void add(Point p) {
    low = {std::min(low.x, p.x), std::min(low.y, p.y)};
    high = {std::max(high.x, p.x), std::max(high.y, p.y)};
  }
  bool holds(Point p) const {
    return p.x >= low.x && p.x <= high.x && p.y >= low.y && p.y <= high.y;
  }
};

// The convex hull of some points, by Andrew's monotone chain.
class ConvexHull {
 public:
  explicit ConvexHull(std::vector<Point> points);

  // In the order that turns from +x towards +y.
  const std::vector<Point>& corners() const { return corners_; }
  float area() const { return area_of(corners_); }
  // The distance between the closest pair of parallel lines that enclose it.
  float width() const;
  // 0 inside, and infinite for a hull of no points.
  float distance(Point p) const;

 private:
  std::vector<Point> corners_;
};

}  // namespace cvpattern
