#include "layout/ground.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <optional>

namespace cvpattern {
namespace {

using Histogram = std::array<int, 256>;

struct Plane {
  int width, height;
  std::vector<std::uint8_t> values;

  int at(int x, int y) const { return values[y * width + x]; }
};

Plane sample_of(Pixels pixels, int count) {
  const double each = std::sqrt(1.0 * pixels.width * pixels.height / count);
  const int step = std::max(static_cast<int>(std::lround(each)), 1);
  Plane plane{(pixels.width + step - 1) / step, (pixels.height + step - 1) / step, {}};
  plane.values.reserve(static_cast<std::size_t>(plane.width) * plane.height);
  for (int y = 0; y < pixels.height; y += step) {
    for (int x = 0; x < pixels.width; x += step) plane.values.push_back(pixels.row(y)[x]);
  }
  return plane;
}

// The greatest value, or the least, within `reach` columns or rows of each.
template <bool kGreatest>
Plane spread(const Plane& plane, int reach, bool down) {
  Plane result = plane;
  for (int shift = -reach; shift <= reach; ++shift) {
    const int dx = down ? 0 : shift, dy = down ? shift : 0;
    const int first = std::max(-dx, 0), count = plane.width - std::abs(dx);
    for (int y = std::max(-dy, 0); y < plane.height - std::max(dy, 0); ++y) {
      std::uint8_t* own = &result.values[y * plane.width + first];
      const std::uint8_t* other = &plane.values[(y + dy) * plane.width + first + dx];
      for (int x = 0; x < count; ++x)
        own[x] = kGreatest ? std::max(own[x], other[x]) : std::min(own[x], other[x]);
    }
  }
  return result;
}

// How many pixels pass a test, in each row and each column of a part of a plane.
struct Profiles {
  std::vector<int> rows, columns;
  float share = 0;

  template <class Test>
  Profiles(const Plane& plane, int left, int top, const Test& test)
      : rows(plane.height - 2 * top), columns(plane.width - 2 * left) {
    for (int y = top; y < plane.height - top; ++y) {
      for (int x = left; x < plane.width - left; ++x) {
        const int passed = static_cast<int>(test(x, y));
        rows[y - top] += passed;
        columns[x - left] += passed;
      }
    }
    share = std::accumulate(rows.begin(), rows.end(), 0.F) / (rows.size() * columns.size());
  }

  // The greater of a measure of the rows and of the columns, as a share of their length.
  template <class Measure>
  float most(const Measure& measure) const {
    return std::max(measure(rows) / columns.size(), measure(columns) / rows.size());
  }
};

float greatest(const std::vector<int>& counts) {
  return *std::max_element(counts.begin(), counts.end());
}

float mean_change(const std::vector<int>& counts) {
  float sum = 0;
  for (std::size_t i = 1; i < counts.size(); ++i) sum += std::abs(counts[i] - counts[i - 1]);
  return sum / (counts.size() - 1);
}

std::optional<Ground> drawn(const Plane& plane, int grain, const GroundOptions& options) {
  const std::array ends{spread<true>(plane, 2, false), spread<false>(plane, 2, false),
                        spread<true>(plane, 2, true), spread<false>(plane, 2, true)};
  Histogram counts{};
  for (std::size_t i = 0; i < plane.values.size(); ++i) {
    const int range =
        std::min(ends[0].values[i] - ends[1].values[i], ends[2].values[i] - ends[3].values[i]);
    counts[plane.values[i]] += static_cast<int>(range <= grain);
  }
  for (const int first : {options.light, 0}) {
    const auto tone =
        static_cast<int>(std::max_element(counts.begin() + first, counts.end()) - counts.begin());
    const float flat = std::accumulate(counts.begin() + std::max(tone - grain - 1, 0),
                                       counts.begin() + std::min(tone + grain + 2, 256), 0.F) /
                       plane.values.size();
    if (flat < options.min_gutters) continue;
    const Profiles near(plane, 0, 0, [&](int x, int y) {
      return std::abs(plane.at(x, y) - tone) <= options.noise;
    });
    if (flat >= options.min_flat * near.share &&
        (near.most(greatest) > options.across || flat >= options.min_open))
      return Ground{tone, true};
  }
  return {};
}

std::optional<Ground> paper(const Plane& plane, const GroundOptions& options) {
  const int reach = options.stroke, left = plane.width / 8, top = plane.height / 10;
  const Plane light = spread<true>(spread<true>(plane, reach, false), reach, true);
  const Plane filled = spread<false>(spread<false>(light, reach, false), reach, true);
  Histogram counts{};
  for (int y = top; y < plane.height - top; ++y) {
    for (int x = left; x < plane.width - left; ++x) ++counts[filled.at(x, y)];
  }
  std::partial_sum(counts.begin(), counts.end(), counts.begin());
  const auto tone = static_cast<int>(
      std::upper_bound(counts.begin(), counts.end(), counts.back() / 2) - counts.begin());
  if (tone < options.min_tone) return {};
  const auto stains = static_cast<int>(options.stains * tone);
  const float share =
      1.F * (counts[std::min(tone + stains, 255)] - counts[tone - stains - 1]) / counts.back();
  if (share < options.min_paper) return {};
  const auto depth = static_cast<int>(options.ink * tone);
  const Profiles ink(plane, left, top,
                     [&](int x, int y) { return filled.at(x, y) - plane.at(x, y) > depth; });
  const float least =
      options.min_rhythm + options.rhythm_for_paper * std::max(options.ample_paper - share, 0.F);
  if (ink.most(mean_change) <= least * std::sqrt(ink.share)) return {};
  return Ground{tone, tone >= options.white};
}

}  // namespace

std::vector<Ground> find_grounds(Pixels pixels, const GroundOptions& options) {
  const Plane plane = sample_of(pixels, options.sample);
  if (std::min(plane.width, plane.height) <= 2 * options.stroke) return {};
  const auto scanned = paper(plane, options),
             exact = drawn(plane, scanned ? 1 : options.grain, options);
  std::vector<Ground> grounds;
  if (exact) grounds.push_back(*exact);
  if (scanned && (!exact || std::abs(exact->tone - scanned->tone) > options.noise))
    grounds.push_back(*scanned);
  return grounds;
}

}  // namespace cvpattern
