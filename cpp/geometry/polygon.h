#pragma once

#include <vector>

#include "geometry/transform.h"

namespace cvpattern {

// The convex hull of some points, by Andrew's monotone chain.
class ConvexHull {
 public:
  explicit ConvexHull(std::vector<Point> points);

  // In the order that turns from +x towards +y.
  const std::vector<Point>& corners() const { return corners_; }
  float area() const;
  // The distance between the closest pair of parallel lines that enclose it.
  float width() const;
  // 0 inside, and infinite for a hull of no points.
  float distance(Point p) const;

 private:
  std::vector<Point> corners_;
};

}  // namespace cvpattern
