#include "links/significance.h"

#include <algorithm>
#include <cmath>

#include "common/quantile.h"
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

// The number of matches, with those that look alike counted once: a lattice has a handful, however
// large it is. Past a sample, it is extrapolated.
double vocabulary(const View& a, const std::vector<FeatureMatch>& matches, bool by_orientation) {
  const std::size_t step = 1 + matches.size() / 128;
  std::vector<int> words;
  double sampled = 0;
  for (std::size_t i = 0; i < matches.size(); i += step, ++sampled) {
    const int feature = matches[i].a;
    const std::int32_t limit = std::clamp(2 * matches[i].distance, 130 * 130, 200 * 200);
    const auto alike = [&](int word) {
      return squared_distance(a.descriptors[word], a.descriptors[feature]) < limit &&
             (!by_orientation ||
              std::cos(a.keypoints[word].angle - a.keypoints[feature].angle) > 0.94F);
    };
    if (std::none_of(words.begin(), words.end(), alike)) words.push_back(feature);
  }
  return words.size() * std::pow(matches.size() / sampled, words.size() / sampled);
}

// Whether two images have the very same features, which makes even a lattice a copy.
bool identical(const View& a, const View& b) {
  return std::equal(a.descriptors.begin(), a.descriptors.end(), b.descriptors.begin(),
                    b.descriptors.end());
}

// Whether the link is a dense sheet of matches that is many features wide, as a whole page or one
// stamp of many is. A word or two that recur in a text are not.
bool is_sheet(const View& a, const Draft& draft) {
  if (draft.link.evidence.differing > 0.2F) return false;
  std::vector<Point> points;
  std::vector<float> scales;
  for (const FeatureMatch& m : draft.features) {
    points.push_back(position(a.keypoints[m.a]));
    scales.push_back(a.keypoints[m.a].scale);
  }
  const ConvexHull hull(points);
  const auto enclosed =
      std::count_if(a.keypoints.begin(), a.keypoints.end(),
                    [&](const Keypoint& k) { return hull.distance(position(k)) == 0; });
  // In small type few features recur, but the patches show every letter.
  const bool pixels_prove_it =
      draft.patches && draft.patches->corners >= 100 && draft.link.evidence.differing < 0.05F;
  return hull.width() > 15 * quantile(scales, 0.5) &&
         (points.size() > 0.2 * enclosed || pixels_prove_it);
}

}  // namespace

void weigh(const View& a, const View& b, Draft& draft) {
  Link& link = draft.link;
  Evidence& evidence = link.evidence;
  evidence.surprise = 0;
  if (draft.features.size() < 4 || link.region_a.empty() || link.region_b.empty()) return;
  const PatchCounts patches = draft.patches.value_or(PatchCounts{});
  const auto matches = static_cast<double>(draft.features.size());
  const bool twins = link.a != link.b && link.evidence.differing == 0 && identical(a, b);
  double telling = twins ? matches : vocabulary(a, draft.features, false);
  const auto of_stock = [&](const FeatureMatch& m) { return is_stock(a, b, m); };
  const double stock =
      std::count_if(draft.features.begin(), draft.features.end(), of_stock) / matches;
  if (stock > 0.4 && !twins) {
    // The petals of a rosette look alike, but each is turned another way.
    const double turned = vocabulary(a, draft.features, true);
    const bool varied = telling >= (evidence.differing < 0.03F ? 35 : 50) ||
                        (turned >= std::max(20.0, 0.8 * matches) && evidence.differing < 0.14F);
    telling =
        varied && is_sheet(a, draft) ? turned : telling * std::max((0.85 - stock) / 0.45, 0.0);
  }
  if (telling < 3.5) return;

  // A feature has a chance match if another lies within its window (some 25 square pixels), has
  // its orientation and scale (1 in 12) and passes for it (1 in 50, in similar texture).
  const double area =
      std::min(link.region_a.size(), link.region_b.size()) * kRegionCell * kRegionCell;
  const double expected = (features_in(a, link.region_a) + 1.0) *
                          (features_in(b, link.region_b) + 1.0) / area * 25 / 12 / 50;
  // Patches overlap, so 2.25 of them make one trial; an agreeing edge is a third of a success.
  const double successes = (patches.corners + patches.edges / 3.0) / 2.25;
  const double trials = successes + patches.differing / 2.25;
  // Patches count for as much as the matches among them do. In a line drawing they count for
  // little beside a handful of matches: a bent line fits many another, all along its length.
  const double weight =
      telling / matches * (evidence.ground > 0.5F ? std::min((telling - 3) / 9, 1.0) : 1);
  // Any three matches fit a map.
  evidence.surprise = static_cast<float>(poisson_surprise(telling - 3, expected) +
                                         weight * binomial_surprise(successes, trials, 0.2));
}

double link_score(const Evidence& evidence, std::int64_t features) {
  // Every pair of features could have started a guess.
  return evidence.surprise - 2 * std::log10(std::max<double>(features, 1));
}

}  // namespace cvpattern
