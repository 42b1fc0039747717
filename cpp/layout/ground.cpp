#include "layout/ground.h"

#include <algorithm>
#include <array>
#include <vector>

#include "common/quantile.h"

namespace cvpattern {
namespace {

constexpr int kWhite = 238, kBlack = 8;

// A square of 4 x 4 samples.
std::array<int, 16> greys_around(Pixels pixels, Point centre, float radius) {
  std::array<int, 16> greys{};
  for (int k = 0; k < 16; ++k) {
    const int column = k % 4, row = k / 4;
    greys[k] = pixels.at(centre + radius / 1.5F * Point{column - 1.5F, row - 1.5F});
  }
  return greys;
}

float ground_in(Pixels pixels, Span<Match> tracks, Point Match::* side) {
  std::vector<int> greys;
  for (std::size_t i = 0; i < tracks.size(); i += 1 + tracks.size() / 64) {
    for (const int grey : greys_around(pixels, tracks[i].*side, 6)) greys.push_back(grey);
  }
  if (greys.empty()) return 0;
  const int ground = quantile(greys, 0.5);
  const auto plain = [&](int grey) { return std::abs(grey - ground) <= 8; };
  if (!plain(quantile(greys, 0.95)) && !plain(quantile(greys, 0.05))) return 0;
  if (quantile(greys, 0.98) - quantile(greys, 0.02) < 80) return 0;
  return static_cast<float>(std::count_if(greys.begin(), greys.end(), plain)) / greys.size();
}

}  // namespace

float ground_share(Pixels a, Pixels b, Span<Match> tracks) {
  const float in_a = ground_in(a, tracks, &Match::a);
  return in_a == 0 ? 0 : std::min(in_a, ground_in(b, tracks, &Match::b));
}

bool touches_paper(Pixels a, Pixels b, Match match, float radius_a, float radius_b) {
  const auto in_a = greys_around(a, match.a, radius_a), in_b = greys_around(b, match.b, radius_b);
  const auto in_both = [&](const auto& is_paper) {
    return std::count_if(in_a.begin(), in_a.end(), is_paper) >= 3 &&
           std::count_if(in_b.begin(), in_b.end(), is_paper) >= 3;
  };
  return in_both([](int grey) { return grey >= kWhite; }) ||
         in_both([](int grey) { return grey <= kBlack; });
}

}  // namespace cvpattern
