#include "motions/seeds.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "common/numbers.h"

namespace cvpattern::motions {
namespace {

constexpr int kLeastNeighbours = 4;  // two fix the map, and two more test it
constexpr int kBases = 8;            // the nearest neighbours, of which every two are tried
constexpr float kMaxScale = 10, kMaxStretch = 4;
constexpr double kFalseAlarms = 1e-3;
constexpr float kLeastError = 0.08F;  // half a pixel of an image 4,000 across

// A neighbour in both images, relative to the anchor.
struct Offset {
  Point a, b;
  int match;
};

std::vector<Offset> common_neighbours(const Scene& scene, int anchor) {
  const Span<int> in_b = scene.in_b.of(anchor);
  const Match centre = scene.matches[anchor];
  std::vector<Offset> common;
  for (const int other : scene.in_a.of(anchor)) {
    if (std::count(in_b.begin(), in_b.end(), other) == 0) continue;
    common.push_back({scene.matches[other].a - centre.a, scene.matches[other].b - centre.b, other});
  }
  return common;
}

// A point that is matched several times, or detected twice over, is evidence only once.
std::vector<Offset> independent_neighbours(const Scene& scene, const Labels& labels, int anchor) {
  // A small object has too few matches to fill the list, whose last ones then lie far away.
  const auto near = [&](const Neighbours& around) {
    return std::min(around.area(anchor), 16 * around.area(anchor, 8)) / 1000;
  };
  const float near_a = near(scene.in_a), near_b = near(scene.in_b);
  std::vector<Offset> kept;
  for (const Offset& offset : common_neighbours(scene, anchor)) {
    const auto repeats = [&](const Offset& other) {
      return squared_norm(offset.a - other.a) < near_a || squared_norm(offset.b - other.b) < near_b;
    };
    if (labels[offset.match] == kFalse && !repeats({}) &&
        std::none_of(kept.begin(), kept.end(), repeats)) {
      kept.push_back(offset);
    }
  }
  return kept;
}

// Mirrored maps are as plausible as any.
std::optional<Matrix2> plausible_map(const Offset& p, const Offset& q) {
  const Matrix2 a{p.a.x, q.a.x, p.a.y, q.a.y}, b{p.b.x, q.b.x, p.b.y, q.b.y};
  if (a.determinant() == 0) return {};
  const Matrix2 map = b * a.inverse();
  const float scale = map.scale();
  if (scale < kMaxScale && scale > 1 / kMaxScale && map.stretch() < kMaxStretch) return map;
  return {};
}

}  // namespace

std::vector<int> anchors(const Scene& scene, const Execution& execution) {
  std::vector<std::pair<int, int>> ranked;
  for (int match = 0; match < scene.size(); ++match) {
    if (match % 1024 == 0) execution.poll();
    const auto common = static_cast<int>(common_neighbours(scene, match).size());
    if (common >= kLeastNeighbours) ranked.emplace_back(-common, match);
  }
  std::sort(ranked.begin(), ranked.end());
  std::vector<int> order;
  order.reserve(ranked.size());
  for (const auto& [rank, match] : ranked) order.push_back(match);
  return order;
}

std::vector<int> seed_at(const Scene& scene, const Labels& labels, int anchor) {
  const std::vector<Offset> offsets = independent_neighbours(scene, labels, anchor);
  const int count = static_cast<int>(offsets.size());
  if (count < kLeastNeighbours) return {};

  // By chance, a neighbour in a is one in b with probability `common`, and lands in a given small
  // area with probability `density` times that area.
  const double listed = scene.in_a.of(anchor).size(), others = scene.size() - 1;
  const double common = listed / others;
  const double density = std::max(listed / scene.in_b.area(anchor),
                                  std::min(listed, 8.0) / scene.in_b.area(anchor, 8)) /
                         others;
  const double bases = std::min(listed * listed * common * common, 1.0 * kBases * kBases) / 2;
  const double log_tests = std::log(scene.size() * bases * 4);

  double best = std::log(kFalseAlarms);
  std::vector<int> seed;
  std::vector<std::pair<float, int>> errors;
  for (int q = 1; q < std::min(count, kBases); ++q) {
    for (int p = 0; p < q; ++p) {
      const std::optional<Matrix2> map = plausible_map(offsets[p], offsets[q]);
      if (!map) continue;
      errors.clear();
      for (int k = 0; k < count; ++k) {
        if (k == p || k == q) continue;
        errors.emplace_back(squared_norm((*map)(offsets[k].a) - offsets[k].b), offsets[k].match);
      }
      std::sort(errors.begin(), errors.end());
      double log_choices = 0;
      for (int hits = 1; hits <= count - 2; ++hits) {
        log_choices += std::log((listed - 1 - hits) / hits);
        const double area = kPi * std::max(errors[hits - 1].first, kLeastError * kLeastError);
        const double log_alarms = log_tests + log_choices + hits * std::log(density * area);
        if (hits < kLeastNeighbours - 2 || log_alarms >= best) continue;
        best = log_alarms;
        seed = {anchor, offsets[p].match, offsets[q].match};
        for (int k = 0; k < hits; ++k) seed.push_back(errors[k].second);
      }
    }
  }
  return seed;
}

}  // namespace cvpattern::motions
