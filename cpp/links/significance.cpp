#include "links/significance.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "geometry/polygon.h"

namespace cvpattern {
namespace {

// -log10 P(X >= count) for a Poisson variable, by Chernoff's bound.
double poisson_surprise(double count, double mean) {
  if (count <= mean) return 0;
  return (count * std::log(count / mean) - count + mean) / std::log(10.0);
}

// The same for a binomial one.
double binomial_surprise(double count, double trials, double chance) {
  if (count <= chance * trials) return 0;
  const double rest = std::max(trials - count, 1e-9);
  return count * std::log10(count / (trials * chance)) +
         rest * std::log10(rest / (trials * (1 - chance)));
}

int features_in(const View& view, const Region& region) {
  const Grid grid = view.grid();
  std::vector<char> inside(grid.size() + 1);
  for (const int cell : region) inside[cell + 1] = 1;
  int count = 0;
  for (const Keypoint& k : view.keypoints) count += inside[grid.cell(position(k)) + 1];
  return count;
}

// The share of the matches that another feature of the same link would fit about as well. In a
// lattice that is nearly all of them, and they prove no more than one does.
double ambiguous_share(const View& a, const std::vector<FeatureMatch>& matches) {
  const std::size_t step = 1 + matches.size() / 32;
  int tested = 0, ambiguous = 0;
  for (std::size_t i = 0; i < matches.size(); i += step, ++tested) {
    const FeatureMatch& m = matches[i];
    const std::int32_t limit = std::max(m.distance * 5 / 4, 100 * 100);
    ambiguous += std::any_of(matches.begin(), matches.end(), [&](const FeatureMatch& other) {
      return other.a != m.a && squared_distance(a.descriptors[m.a], a.descriptors[other.a]) < limit;
    });
  }
  return static_cast<double>(ambiguous) / tested;
}

}  // namespace

bool weigh(const View& a, const View& b, Draft& draft) {
  Link& link = draft.link;
  Evidence& evidence = link.evidence;
  if (draft.features.size() < 4 || link.region_a.empty() || link.region_b.empty()) return false;
  const auto matches = static_cast<double>(draft.features.size());
  const double distinct = matches * (1 - ambiguous_share(a, draft.features));

  // A feature has a chance match if another lies within its window (some 25 square pixels), has
  // its orientation and scale (1 in 12) and passes for it (1 in 50, in similar texture).
  const double area =
      std::min(link.region_a.size(), link.region_b.size()) * kRegionCell * kRegionCell;
  const double expected = (features_in(a, link.region_a) + 1.0) *
                          (features_in(b, link.region_b) + 1.0) / area * 25 / 12 / 50;
  // Any three matches fit a map.
  double surprise = poisson_surprise(distinct - 3, expected);

  int stock = 0;
  for (const FeatureMatch& m : draft.features) {
    stock += std::max(a.isolation[m.a], b.isolation[m.b]) < 230 * 230;
  }
  std::vector<Point> points;
  const bool smaller_a = link.region_a.size() < link.region_b.size();
  for (const Match& m : link.matches) points.push_back(smaller_a ? m.a : m.b);
  evidence.width = ConvexHull(points).width();
  evidence.stock = static_cast<float>(stock / matches);
  evidence.distinct = static_cast<float>(distinct);

  if (draft.patches) {
    const PatchCounts& patches = *draft.patches;
    // Patches overlap, so 2.25 of them make one trial; an agreeing edge is a third of a success.
    const double successes = (patches.corners + patches.edges / 3.0) / 2.25;
    surprise += distinct / matches *
                binomial_surprise(successes, successes + patches.differing / 2.25, 0.2);
    const int textured = patches.corners + patches.edges + patches.differing;
    evidence.differing = static_cast<float>(patches.differing) / std::max(textured, 1);
    evidence.textured = static_cast<float>(textured) / std::max(textured + patches.neutral, 1);
    evidence.corners = patches.corners;
    evidence.edges = patches.edges;
  }
  evidence.surprise = static_cast<float>(surprise);
  return distinct >= 3;
}

double link_score(const Evidence& evidence, std::int64_t features) {
  // Every pair of features could have started a guess.
  return evidence.surprise - 2 * std::log10(std::max<double>(features, 1));
}

}  // namespace cvpattern
