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

int features_in(const Picture& picture, const Region& region) {
  const Grid grid = picture.grid();
  std::vector<char> inside(grid.size() + 1);
  for (const int cell : region) inside[cell + 1] = 1;
  int count = 0;
  for (const Keypoint& k : picture.keypoints) count += inside[grid.cell(position(k)) + 1];
  return count;
}

// The number of matches, with those that look alike counted once: a lattice has a handful, however
// large it is. Past a sample, it is extrapolated.
double vocabulary(const Picture& a, const std::vector<FeatureMatch>& matches, bool by_orientation,
                  const SignificanceOptions& options) {
  const std::size_t step = 1 + matches.size() / options.sample;
  std::vector<int> words;
  double sampled = 0;
  for (std::size_t i = 0; i < matches.size(); i += step, ++sampled) {
    const int feature = matches[i].a;
    const std::int32_t limit =
        std::clamp(2 * matches[i].distance, options.min_alike, options.max_alike);
    const auto alike = [&](int word) {
      return squared_distance(a.descriptors[word], a.descriptors[feature]) < limit &&
             (!by_orientation || std::cos(a.keypoints[word].angle - a.keypoints[feature].angle) >
                                     options.same_orientation);
    };
    if (std::none_of(words.begin(), words.end(), alike)) words.push_back(feature);
  }
  return words.size() * std::pow(matches.size() / sampled, words.size() / sampled);
}

// Whether two pictures have the very same features, which makes even a lattice a copy.
bool same_features(const Picture& a, const Picture& b) {
  const auto coincide = [](const Keypoint& k, const Keypoint& l) {
    return k.x == l.x && k.y == l.y;
  };
  return std::equal(a.keypoints.begin(), a.keypoints.end(), b.keypoints.begin(), b.keypoints.end(),
                    coincide) &&
         std::equal(a.descriptors.begin(), a.descriptors.end(), b.descriptors.begin());
}

// In small type few features recur, but the patches show every letter.
bool pixels_prove(const TrackedLink& link, const SignificanceOptions& options) {
  return link.patches && link.patches->corners >= options.block_corners &&
         link.evidence.differing < options.block_exact_differing;
}

// Whether the link is a dense block of matches that is many features wide, as a whole page or one
// stamp of many is. A word or two that recur in a text are not.
bool is_dense_block(const Picture& a, const TrackedLink& link, const SignificanceOptions& options) {
  if (link.evidence.differing > options.block_differing) return false;
  std::vector<Point> points;
  std::vector<float> scales;
  for (const FeatureMatch& m : link.features) {
    points.push_back(position(a.keypoints[m.a]));
    scales.push_back(a.keypoints[m.a].scale);
  }
  const ConvexHull hull(points);
  const auto enclosed =
      std::count_if(a.keypoints.begin(), a.keypoints.end(),
                    [&](const Keypoint& k) { return hull.distance(position(k)) == 0; });
  return hull.width() > options.block_width * quantile(scales, 0.5) &&
         (points.size() > options.block_density * enclosed || pixels_prove(link, options));
}

// The number of matches that tell this thing from others of its kind.
double distinct_matches(const Picture& a, const Picture& b, const TrackedLink& link,
                        const SignificanceOptions& options) {
  const auto matches = static_cast<double>(link.features.size());
  const float differing = link.evidence.differing;
  if (link.a != link.b && differing == 0 && same_features(a, b)) return matches;
  const double words = vocabulary(a, link.features, false, options);
  const auto in_burst = [&](const FeatureMatch& m) { return is_bursty(a, b, m, options); };
  const double bursty =
      std::count_if(link.features.begin(), link.features.end(), in_burst) / matches;
  if (bursty <= options.bursty_share) return words;
  const double turned = vocabulary(a, link.features, true, options);
  const bool varied =
      words >=
          (differing < options.exact_differing ? options.min_words_exact : options.min_words) ||
      (turned >= std::max(options.min_turned_words, options.min_turned_share * matches) &&
       differing < options.turned_differing);
  if (a.typeset && b.typeset && pixels_prove(link, options)) return turned;
  if (varied && is_dense_block(a, link, options)) return turned;
  return words *
         std::max((options.bursty_share + options.bursty_span - bursty) / options.bursty_span, 0.0);
}

double patch_surprise(const PatchCounts& patches, const SignificanceOptions& options) {
  const double successes =
      (patches.corners + patches.edges / options.edges_per_corner) / options.patches_per_trial;
  const double trials = successes + patches.differing / options.patches_per_trial;
  return binomial_surprise(successes, trials, options.patch_chance);
}

// The share of their evidence that is left to pictures of flat blocks.
double rarity(float blocks, const SignificanceOptions& options) {
  const double common = (blocks - options.some_blocks) / (options.all_blocks - options.some_blocks);
  return 1 - (1 - options.block_rarity) * std::clamp(common, 0.0, 1.0);
}

}  // namespace

float surprise_of(const Picture& a, const Picture& b, const TrackedLink& link,
                  const SignificanceOptions& options) {
  if (link.matches.empty() || link.region_a.empty() || link.region_b.empty()) return 0;
  if (link.smooth) return link.evidence.surprise;
  if (link.matches.size() < 4) return 0;
  const double of_patches = patch_surprise(link.patches.value_or(PatchCounts{}), options);
  const double rare = rarity(link.blocks, options);
  if (link.features.empty()) return static_cast<float>(rare * of_patches);
  const double distinct = distinct_matches(a, b, link, options);
  if (distinct < options.min_distinct) return 0;

  const double area =
      std::min(link.region_a.size(), link.region_b.size()) * kRegionCell * kRegionCell;
  const double expected = (features_in(a, link.region_a) + 1.0) *
                          (features_in(b, link.region_b) + 1.0) / area * options.window_area /
                          options.pose_odds / options.descriptor_odds;
  const double beyond_fit = distinct - 3;  // any three matches fit a map
  // Patches count for as much as the matches among them do.
  const bool drawing = link.evidence.ground > options.drawing_ground;
  const double weight = distinct / link.features.size() *
                        (drawing ? std::min(beyond_fit / options.drawing_matches, 1.0) : 1);
  return static_cast<float>(rare * (poisson_surprise(beyond_fit, expected) + weight * of_patches));
}

double link_score(const Evidence& evidence, std::int64_t features) {
  // Every pair of features could have started a guess.
  const double score = evidence.surprise - 2 * std::log10(std::max<double>(features, 1));
  return evidence.identical ? std::max(score, kMinScore) : score;
}

}  // namespace cvpattern
