#include "pixels/plainness.h"

#include <algorithm>
#include <complex>
#include <vector>

#include "common/quantile.h"
#include "pixels/patch.h"

namespace cvpattern {
namespace {

using Side = Point Match::*;

// Visits every `step`th pixel of the patches around some of the tracks.
template <class Visit>
void sample(Span<Match> tracks, Side side, int samples, int step, const Visit& visit) {
  for (std::size_t i = 0; i < tracks.size(); i += 1 + tracks.size() / samples) {
    for (int y = -kPatchSide / 2; y <= kPatchSide / 2; y += step) {
      for (int x = -kPatchSide / 2; x <= kPatchSide / 2; x += step)
        visit(tracks[i].*side + Point{1.F * x, 1.F * y});
    }
  }
}

float ground_in(Pixels pixels, Span<Match> tracks, Side side, const PlainnessOptions& options) {
  std::vector<int> greys;
  sample(tracks, side, options.samples, 4, [&](Point p) { greys.push_back(pixels.at(p)); });
  if (greys.empty()) return 0;
  const int ground = quantile(greys, 0.5);
  const auto plain = [&](int grey) { return std::abs(grey - ground) <= options.tone; };
  if (!plain(quantile(greys, 0.95)) && !plain(quantile(greys, 0.05))) return 0;
  if (quantile(greys, 0.98) - quantile(greys, 0.02) < options.min_contrast) return 0;
  return static_cast<float>(std::count_if(greys.begin(), greys.end(), plain)) / greys.size();
}

float blocks_in(Pixels pixels, Span<Match> tracks, Side side, const PlainnessOptions& options) {
  float count = 0, flat = 0, energy = 1;
  std::complex<float> aligned;  // the fourth power makes one direction of four at right angles
  sample(tracks, side, options.samples, 3, [&](Point p) {
    const std::complex<float> slope(pixels.at(p + Point{1, 0}) - pixels.at(p - Point{1, 0}),
                                    pixels.at(p + Point{0, 1}) - pixels.at(p - Point{0, 1}));
    const float steep = std::norm(slope);
    ++count;
    if (steep <= options.tone * options.tone / 2.F) {
      ++flat;
    } else {
      aligned += slope * slope * slope * slope / steep;
      energy += steep;
    }
  });
  return flat / std::max(count, 1.F) * std::sqrt(std::norm(aligned)) / energy;
}

}  // namespace

float ground_share(Pixels a, Pixels b, Span<Match> tracks, const PlainnessOptions& options) {
  const float in_a = ground_in(a, tracks, &Match::a, options);
  return in_a == 0 ? 0 : std::min(in_a, ground_in(b, tracks, &Match::b, options));
}

float block_share(Pixels a, Pixels b, Span<Match> tracks, const PlainnessOptions& options) {
  return std::min(blocks_in(a, tracks, &Match::a, options),
                  blocks_in(b, tracks, &Match::b, options));
}

}  // namespace cvpattern
