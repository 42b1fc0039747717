#include "links/guided.h"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <tuple>
#include <utility>

#include "geometry/fitting.h"

namespace cvpattern {
namespace {

constexpr int kCell = 16;

// The pixels that keypoints lie in, as an open hash table.
class UsedPlaces {
 public:
  explicit UsedPlaces(std::size_t most) : slots_(2 * most + 1, kFree) {}

  // False if it was used before.
  bool take(const Keypoint& k) {
    const auto place = static_cast<std::uint32_t>(Grid(kMaxSide, kMaxSide, 1).cell(position(k)));
    std::size_t slot = std::uint64_t{place * 2654435761U} * slots_.size() >> 32;
    while (slots_[slot] != kFree && slots_[slot] != place)
      slot = slot + 1 == slots_.size() ? 0 : slot + 1;
    return std::exchange(slots_[slot], place) == kFree;
  }

 private:
  static constexpr int kMaxSide = 1 << 15;
  static constexpr std::int64_t kFree = -1;
  std::vector<std::int64_t> slots_;
};

std::vector<Point> directions_of(const Picture& picture) {
  std::vector<Point> directions(picture.keypoints.size());
  for (std::size_t i = 0; i < directions.size(); ++i)
    directions[i] = direction(picture.keypoints[i]);
  return directions;
}

}  // namespace

GuidedMatcher::GuidedMatcher(const Picture& a, const Picture& b, const MatchingOptions& options)
    : a_(a),
      b_(b),
      options_(options),
      grid_(b.pixels.width, b.pixels.height, kCell),
      starts_(grid_.size() + 2),
      directions_a_(directions_of(a)),
      directions_b_(directions_of(b)),
      near_(b.keypoints.size()) {
  // Keypoints outside the image go to an extra first cell, which is never searched.
  for (const Keypoint& k : b.keypoints) ++starts_[grid_.cell(position(k)) + 1];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  members_.resize(b.keypoints.size());
  for (int i = static_cast<int>(members_.size()) - 1; i >= 0; --i) {
    members_[--starts_[grid_.cell(position(b.keypoints[i])) + 1]] = {b.keypoints[i], i};
  }
}

std::int32_t GuidedMatcher::distance(int feature, int other, Variant variant) const {
  const Descriptor& own = a_.descriptors[feature];
  if (variant.code() == 0) return squared_distance(own, b_.descriptors[other]);
  static const std::array kOrders{bin_order({true, false}), bin_order({false, true}),
                                  bin_order({true, true})};
  const auto& order = kOrders[variant.code() - 1];
  Descriptor changed;
  for (int bin = 0; bin < kDescriptorSize; ++bin) changed[bin] = own[order[bin]];
  return squared_distance(changed, b_.descriptors[other]);
}

FeatureMatch GuidedMatcher::best_match(int feature, Disc window, const Matrix2& linear,
                                       Variant variant) const {
  FeatureMatch best{feature, -1, options_.unrelated};
  const Keypoint& own = a_.keypoints[feature];
  const float size = own.scale * linear.scale();
  const float radius = window.radius + options_.error_per_size * size;
  if (!(radius < 1e6F)) return best;
  const auto index = [](float value, int count) {
    return static_cast<int>(std::clamp((value + 0.5F) / kCell, 0.F, count - 1.F));
  };
  const int left = index(window.centre.x - radius, grid_.columns);
  const int right = index(window.centre.x + radius, grid_.columns);
  const int bottom = index(window.centre.y + radius, grid_.rows);
  std::size_t count = 0;  // gathered without branches, which could not be predicted
  for (int row = index(window.centre.y - radius, grid_.rows); row <= bottom; ++row) {
    const int first = row * grid_.columns + 1;
    for (int i = starts_[first + left], end = starts_[first + right + 1]; i < end; ++i) {
      const auto& [k, other] = members_[i];
      const float ratio =
          std::max(k.scale, size) - options_.max_scale_ratio * std::min(k.scale, size);
      near_[count] = other;
      count += std::max(squared_norm(position(k) - window.centre) - radius * radius, ratio) <= 0;
    }
  }
  for (const int other : Span<int>(near_.data(), count)) {
    // Orientations are gradients, which go back from b to a by the transpose.
    const Point back = (variant.inverted ? -1.F : 1.F) * linear.transposed()(directions_b_[other]);
    if (dot(back, directions_a_[feature]) < options_.min_cosine * norm(back)) continue;
    const std::int32_t apart = distance(feature, other, variant);
    const std::int32_t limit =
        std::max({a_.isolation[feature], b_.isolation[other], options_.same_feature});
    if (apart < std::min(limit, best.distance)) best = {feature, other, apart};
  }
  return best;
}

std::vector<FeatureMatch> GuidedMatcher::match(const Matrix3& b_from_a, Variant variant,
                                               Disc within,
                                               const std::function<Disc(Point)>& window,
                                               std::vector<FeatureMatch> matches) const {
  std::vector<int> features(a_.keypoints.size());
  std::size_t count = 0;
  for (int feature = 0; feature < static_cast<int>(features.size()); ++feature) {
    features[count] = feature;
    count += squared_norm(position(a_.keypoints[feature]) - within.centre) <=
             within.radius * within.radius;
  }
  for (const int feature : Span<int>(features.data(), count)) {
    const Point p = position(a_.keypoints[feature]);
    const Disc where = window(p);
    if (!(where.radius > 0) || grid_.cell(where.centre) < 0) continue;
    const FeatureMatch best = best_match(feature, where, b_from_a.jacobian(p), variant);
    if (best.b >= 0) matches.push_back(best);
  }
  std::sort(matches.begin(), matches.end(), [](const FeatureMatch& m, const FeatureMatch& n) {
    return std::tie(m.distance, m.a) < std::tie(n.distance, n.a);
  });
  UsedPlaces used_a(matches.size()), used_b(matches.size());
  std::vector<FeatureMatch> distinct;
  for (const FeatureMatch& m : matches) {
    if (used_a.take(a_.keypoints[m.a]) && used_b.take(b_.keypoints[m.b])) distinct.push_back(m);
  }
  return distinct;
}

Consensus GuidedMatcher::grow(const Proposal& proposal,
                              const std::function<bool(Span<Match>)>& pointless) const {
  const Variant variant = Variant::from_code(proposal.variant);
  Consensus found{Matrix3::affine(proposal.linear, proposal.anchor), {}};
  const float scale = proposal.linear.scale(),
              tolerance = options_.tolerance * std::max(scale, 1.F);
  Point centre = proposal.anchor.a;
  float radius = proposal.radius;
  Disc settled;  // where a fitted map has been matched, so that another round would find the same
  const auto is_settled = [&](Point p) {
    return squared_norm(p - settled.centre) < settled.radius * settled.radius;
  };
  for (int round = 0; round < options_.rounds; ++round) {
    std::vector<FeatureMatch> known;
    std::copy_if(found.matches.begin(), found.matches.end(), std::back_inserter(known),
                 [&](const FeatureMatch& m) { return is_settled(position(a_.keypoints[m.a])); });
    // Beyond its support the map is a guess, whose error grows with the distance.
    const Disc reach{centre, 2 * radius + options_.first_reach};
    const std::vector<FeatureMatch> loose = match(
        found.b_from_a, variant, reach,
        [&](Point p) -> Disc {
          if (is_settled(p)) return {};
          const float beyond = std::max(norm(p - centre) - options_.trusted * radius, 0.F);
          return {found.b_from_a(p),
                  tolerance + std::min(options_.slack * beyond, options_.max_slack) * scale};
        },
        std::move(known));
    if (round > 0) settled = {centre, options_.trusted * radius};
    const std::vector<Match> points = positions(loose);
    const Matrix3 map = refine_homography(found.b_from_a, points, tolerance);
    std::vector<FeatureMatch> tight;
    for (std::size_t i = 0; i < loose.size(); ++i) {
      if (norm(map(points[i].a) - points[i].b) < tolerance) tight.push_back(loose[i]);
    }
    const std::size_t before = found.matches.size();
    if (tight.size() <= before) break;
    found = {map, std::move(tight)};
    if (found.matches.size() < 4 || found.matches.size() < options_.min_growth * before) break;
    const std::vector<Match> kept = positions(found.matches);
    if (pointless(kept)) break;
    centre = centroid(kept).a;
    radius = 0;
    for (const Match& m : kept) radius = std::max(radius, norm(m.a - centre));
  }
  return found;
}

std::vector<Match> GuidedMatcher::positions(const std::vector<FeatureMatch>& matches) const {
  std::vector<Match> points;
  points.reserve(matches.size());
  for (const FeatureMatch& m : matches) {
    points.push_back({position(a_.keypoints[m.a]), position(b_.keypoints[m.b])});
  }
  return points;
}

}  // namespace cvpattern
