#include "motions/object.h"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "common/numbers.h"
#include "geometry/fitting.h"

namespace cvpattern::motions {
namespace {

constexpr float kLeastNoise = 0.04F;  // a quarter of a pixel of an image 4,000 across
constexpr std::size_t kLeastMembers = 6, kLeastForFundamental = 12;
constexpr int kSupporters = 6;
// Randomly paired points have an error of about 0.3 radii.
constexpr float kMaxNoisePerRadius = 0.06F;

template <class Measure>
float median(Span<Match> matches, const Measure& measure) {
  std::vector<float> values;
  values.reserve(matches.size());
  for (const Match& match : matches) values.push_back(measure(match));
  return quantile(values, 0.5);
}

float radius_of(Span<Match> matches, Point Match::* side) {
  const Point centre = centroid(matches).*side;
  return std::max(median(matches, [&](Match m) { return norm(m.*side - centre); }), 1e-3F);
}

// Affine, if a homography would put its horizon among the matches.
Matrix3 dominant_plane(Span<Match> matches) {
  const Prior prior{{}, 1e-3, 1e6};
  std::optional<Matrix3> plane = fit_homography(matches, prior);
  const double middle = plane ? plane->depth(centroid(matches).a) : 0;
  const auto near_horizon = [&](Match match) { return plane->depth(match.a) < 0.2 * middle; };
  if (!plane || std::any_of(matches.begin(), matches.end(), near_horizon)) {
    plane = fit_affine(matches, prior);
  }
  return plane.value_or(Matrix3::affine({}, matches[0]));
}

// Residuals understate the noise when there are few more equations than parameters.
float correction(std::size_t equations, int parameters) {
  return std::sqrt(equations / std::max(static_cast<float>(equations) - parameters, 2.F));
}

}  // namespace

float quantile(std::vector<float>& values, double share) {
  if (values.empty()) return 0;
  const auto place = values.begin() + static_cast<std::ptrdiff_t>(share * values.size());
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

Motion::Motion(Span<Match> matches)
    : centre_(centroid(matches)),
      plane_(dominant_plane(matches)),
      radius_(radius_of(matches, &Match::b)) {
  relief_ = median(matches, [&](Match m) { return norm(parallax(m)); });
  relief_ = std::max(relief_ * correction(2 * matches.size(), 7), 2 * kLeastNoise);

  const auto median_error = [&] { return median(matches, [&](Match m) { return error(m); }); };
  if (matches.size() < kLeastForFundamental) {
    noise_ = relief_ / 2;
    return;
  }
  fundamental_ = fit_fundamental(matches);
  for (int round = 0; round < 2; ++round) {
    const float limit = 4 * std::max(median_error(), kLeastNoise);
    std::vector<Match> close;
    std::copy_if(matches.begin(), matches.end(), std::back_inserter(close),
                 [&](Match m) { return error(m) < limit; });
    if (close.size() == matches.size() || close.size() < kLeastForFundamental) break;
    fundamental_ = fit_fundamental(close);
  }
  noise_ = std::max(median_error() * correction(matches.size(), 8), kLeastNoise);
}

float Motion::error(Match match) const {
  // A plane leaves the fundamental matrix undetermined, but obeys every true one.
  const float off_plane = norm(parallax(match)) * static_cast<float>(kSqrtHalf);
  if (!fundamental_) return off_plane;
  return std::fmin(off_plane, static_cast<float>(sampson_distance(*fundamental_, match)));
}

Object::Object(const Scene& scene, const Labels& labels, int label, std::vector<int> indices)
    : label(label), members(std::move(indices)), motion(scene.select(members)) {
  scale = motion.radius() / radius_of(scene.select(members), &Match::a);
  std::vector<float> jumps, distances;
  for (std::size_t k = 0; k < members.size(); k += 1 + members.size() / 500) {
    if (const auto found = support(scene, labels, members[k])) {
      jumps.push_back(found->jump);
      distances.push_back(found->distance);
    }
  }
  roughness = std::max(quantile(jumps, 0.5), 2 * motion.noise());
  spacing = quantile(distances, 0.5);
}

std::optional<Support> Object::support(const Scene& scene, const Labels& labels, int match) const {
  const Match own = scene.matches[match];
  const Point parallax = motion.parallax(own);
  if (std::abs(parallax.x) > Matrix3::kNowhere / 2) return {};
  std::array<float, kSupporters> jumps, distances;
  jumps.fill(std::numeric_limits<float>::infinity());
  int count = 0;
  for (const int other : scene.in_a.of(match)) {
    if (labels[other] != label) continue;
    jumps[count] = norm(motion.parallax(scene.matches[other]) - parallax);
    distances[count] = norm(scene.matches[other].a - own.a);
    if (++count == kSupporters) break;
  }
  if (count < 2) return {};
  std::partial_sort(jumps.begin(), jumps.begin() + 2, jumps.end());
  const float area = static_cast<float>(kPi) * distances[count - 1] * distances[count - 1];
  return Support{jumps[1], scale * distances[1], count / (area + 1e-3F)};
}

bool Object::is_rigid() const {
  return members.size() >= kLeastMembers && motion.noise() < kMaxNoisePerRadius * motion.radius();
}

void sort_by_size(std::vector<Object>& objects) {
  std::stable_sort(objects.begin(), objects.end(), [](const Object& a, const Object& b) {
    return a.members.size() > b.members.size();
  });
}

}  // namespace cvpattern::motions
