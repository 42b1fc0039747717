#include "pruning/spatial_groups.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "search/long_tasks.h"

namespace cvpattern::pruning {
namespace {

struct Point {
  double along, across;
  std::int32_t index;
};

// One image's points, sorted along the longer side of their bounding box.
std::vector<Point> sorted_points(Span<Keypoint> keypoints, std::int32_t first, std::int32_t end) {
  std::vector<Point> points;
  for (std::int32_t i = first; i < end; ++i) points.push_back({keypoints[i].x, keypoints[i].y, i});
  const auto by = [](double Point::* axis) {
    return [axis](const Point& a, const Point& b) { return a.*axis < b.*axis; };
  };
  const auto extent = [&](double Point::* axis) {
    const auto [low, high] = std::minmax_element(points.begin(), points.end(), by(axis));
    return (*high).*axis - (*low).*axis;
  };
  if (!points.empty() && extent(&Point::across) > extent(&Point::along)) {
    for (Point& point : points) std::swap(point.along, point.across);
  }
  std::sort(points.begin(), points.end(), by(&Point::along));
  return points;
}

using Near = std::pair<double, std::int32_t>;  // squared distance, index

// The `count` nearest others of points[at], in order. Sweeps outwards until none can be nearer.
void find_nearest(const std::vector<Point>& points, std::size_t at, std::size_t count,
                  std::vector<Near>& heap) {
  heap.clear();
  const auto offer = [&](const Point& point) {
    const double along = point.along - points[at].along, across = point.across - points[at].across;
    const Near near{along * along + across * across, point.index};
    if (heap.size() == count) {
      if (count == 0 || along * along > heap.front().first) return false;
      if (heap.front() < near) return true;
      std::pop_heap(heap.begin(), heap.end());
      heap.pop_back();
    }
    heap.push_back(near);
    std::push_heap(heap.begin(), heap.end());
    return true;
  };
  bool left = true, right = true;
  for (std::size_t step = 1; left || right; ++step) {
    left = left && step <= at && offer(points[at - step]);
    right = right && at + step < points.size() && offer(points[at + step]);
  }
  std::sort_heap(heap.begin(), heap.end());
}

}  // namespace

search::Lists spatial_groups(const Layout& layout, Span<std::uint8_t> centres, int k,
                             const Execution& execution) {
  const std::size_t images = layout.starts.size() - 1;
  search::Lists groups;
  for (std::size_t image = 0; image < images; ++image) {
    const int size = std::min(k, layout.starts[image + 1] - layout.starts[image]);
    for (std::int32_t i = layout.starts[image]; i < layout.starts[image + 1]; ++i) {
      groups.starts.push_back(groups.starts.back() + (centres[i] ? size : 0));
    }
  }
  groups.members.resize(groups.starts.back());
  search::for_long_tasks(images, execution, [&](std::size_t image, const Execution& serial) {
    const std::vector<Point> points =
        sorted_points(layout.keypoints, layout.starts[image], layout.starts[image + 1]);
    std::vector<Near> nearest;
    for (std::size_t at = 0; at < points.size(); ++at) {
      const std::int32_t centre = points[at].index;
      if (!centres[centre]) continue;
      serial.poll();
      find_nearest(points, at, groups[centre].size() - 1, nearest);
      std::int32_t* member = &groups.members[groups.starts[centre]];
      *member = centre;
      for (const Near& near : nearest) *++member = near.second;
    }
  });
  return groups;
}

}  // namespace cvpattern::pruning
