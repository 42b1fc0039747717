#include "proposals/votes.h"

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <unordered_map>

#include "common/disjoint_sets.h"
#include "geometry/fitting.h"

namespace cvpattern {
namespace {

// Z-order: close codes are close in the picture.
std::uint32_t curve_position(Point k) {
  const auto x = static_cast<std::uint32_t>(std::clamp(k.x, 0.F, 65535.F));
  const auto y = static_cast<std::uint32_t>(std::clamp(k.y, 0.F, 65535.F));
  std::uint32_t code = 0;
  for (unsigned bit = 0; bit < 16; ++bit)
    code |= (x & 1U << bit) << bit | (y & 1U << bit) << (bit + 1);
  return code;
}

constexpr float kTile = 32;      // pixels
constexpr float kMaxTiles = 64;  // across a picture, about

int tile_at(Point p) { return static_cast<int>(curve_position(p) >> 10U); }

struct Vote {
  int feature;
  Match match;
  Matrix2 linear;
  float size;  // of the keypoint in a
  int support = 0;
};

bool coincide(const Vote& v, const Vote& w, const VoteOptions& options) {
  const float limit = options.min_separation * options.min_separation;
  return squared_norm(v.match.a - w.match.a) < limit || squared_norm(v.match.b - w.match.b) < limit;
}

bool consistent(const Vote& v, const Vote& w, const VoteOptions& options) {
  const Point step = w.match.a - v.match.a;
  const Point column{v.linear.xx, v.linear.yx}, other{w.linear.xx, w.linear.yx};
  const float reach = options.reach + options.reach_per_size * (v.size + w.size);
  const Point expected = 0.5F * (v.linear + w.linear)(step);
  const bool near = squared_norm(step) < reach * reach;
  const bool alike = squared_norm(column - other) < options.max_change * dot(column, other);
  const bool placed = squared_norm(w.match.b - v.match.b - expected) <
                      options.max_error * squared_norm(expected) + options.position_noise;
  return (static_cast<int>(near) & static_cast<int>(alike) & static_cast<int>(placed)) != 0 &&
         !coincide(v, w, options);
}

struct Cluster {
  std::vector<Proposal> proposals;  // for the best supported place, then for other faces
  std::vector<int> features;
};

bool better_supported(const Cluster& c, const Cluster& d) {
  return c.proposals.front().support > d.proposals.front().support;
}

// The map of the best supported vote and of those that agree with it.
bool fit_cluster(const std::vector<Vote>& votes, int best, const std::vector<int>& members,
                 const VoteOptions& options, Proposal& proposal) {
  std::vector<const Vote*> chosen{&votes[best]};
  for (const int member : members) {
    const Vote& vote = votes[member];
    const auto repeats = [&](const Vote* other) { return coincide(*other, vote, options); };
    if (chosen.size() < options.max_fitted && consistent(votes[best], vote, options) &&
        std::none_of(chosen.begin(), chosen.end(), repeats)) {
      chosen.push_back(&vote);
    }
  }
  if (chosen.size() < options.min_support) return false;
  std::vector<Match> matches;
  Matrix2 sum{0, 0, 0, 0};
  for (const Vote* vote : chosen) {
    matches.push_back(vote->match);
    sum = sum + vote->linear;
  }
  const auto first = fit_affine(matches, {1.F / matches.size() * sum, options.prior_weight});
  if (!first) return false;
  const Matrix3 map = refine_homography(*first, matches, options.fit_tolerance);
  const Point centre = centroid(matches).a;
  proposal.anchor = {centre, map(centre)};
  proposal.linear = map.jacobian(centre);
  std::size_t fitting = 0;
  for (const Match& match : matches) {
    if (norm(map(match.a) - match.b) > options.inlier_error) continue;
    proposal.radius = std::max(proposal.radius, norm(match.a - centre));
    ++fitting;
  }
  proposal.support = static_cast<int>(
      members.size() * fitting /
      std::max<std::size_t>(matches.size(),
                            members.size() < options.small_cluster ? members.size() : 0));
  return fitting >= options.min_support && proposal.linear.stretch() < options.max_stretch;
}

// The faces of a solid object run into one cluster, so votes that the maps so far leave
// unexplained get a map of their own.
std::vector<Proposal> proposals_of(const std::vector<Vote>& votes, std::vector<int> members,
                                   const Candidate& target, const VoteOptions& options) {
  std::vector<Proposal> proposals;
  for (int attempt = 0; attempt < options.max_faces && members.size() >= options.min_support;
       ++attempt) {
    const int best = *std::max_element(members.begin(), members.end(), [&](int i, int j) {
      return votes[i].support < votes[j].support;
    });
    Proposal proposal;
    proposal.picture = target.picture;
    proposal.variant = target.variant;
    const bool fitted = fit_cluster(votes, best, members, options, proposal);
    if (fitted) proposals.push_back(proposal);
    const auto settled = [&](int member) {
      const Point step = votes[member].match.a - proposal.anchor.a;
      const Point error = proposal.anchor.b + proposal.linear(step) - votes[member].match.b;
      return member == best ||
             (fitted && norm(error) < options.face_error + options.drift * norm(step));
    };
    members.erase(std::remove_if(members.begin(), members.end(), settled), members.end());
  }
  return proposals;
}

// On a page of type every common word makes a cluster, and the true map is only many small ones.
// So the best of the clusters that share a map is credited with the support of all.
void pool_support(std::vector<Cluster>::iterator first, std::vector<Cluster>::iterator last,
                  const VoteOptions& options) {
  std::stable_sort(first, last, better_supported);
  last = first + std::min<std::ptrdiff_t>(last - first, options.max_pooled);
  std::vector<char> pooled(last - first);
  for (auto own = first; own != last; ++own) {
    if (pooled[own - first] != 0) continue;
    Proposal& best = own->proposals.front();
    std::vector<Match> anchors{best.anchor};
    for (auto other = own + 1; other != last; ++other) {
      const Proposal& more = other->proposals.front();
      const Point expected = 0.5F * (best.linear + more.linear)(more.anchor.a - best.anchor.a);
      if (pooled[other - first] == 0 && norm(more.anchor.b - best.anchor.b - expected) <
                                            options.pool_error + options.drift * norm(expected)) {
        pooled[other - first] = 1;
        best.support += more.support;
        anchors.push_back(more.anchor);
      }
    }
    if (anchors.size() < options.min_refitted) continue;
    // Together they fix the map far better than one word does.
    const Matrix3 map = refine_homography(
        fit_affine(anchors, {best.linear, options.prior_weight}).value_or(Matrix3{}), anchors,
        options.pool_tolerance);
    const Point centre = centroid(anchors).a;
    best.anchor = {centre, map(centre)};
    best.linear = map.jacobian(centre);
    for (const Match& anchor : anchors)
      best.radius = std::max(best.radius, norm(anchor.a - centre));
  }
}

// Clusters of consistent votes, all for one picture and variant.
void cluster(std::vector<Vote>& votes, const Candidate& target, const VoteOptions& options,
             std::vector<Cluster>& clusters) {
  const auto count = static_cast<int>(votes.size());
  std::vector<std::pair<int, int>> edges;
  for (int i = 0; i < count; ++i) {
    for (int j = i + 1; j < std::min(count, i + 1 + options.window); ++j) {
      if (!consistent(votes[i], votes[j], options)) continue;
      edges.emplace_back(i, j);
      ++votes[i].support;
      ++votes[j].support;
    }
  }
  if (edges.size() < options.min_support - 1) return;
  DisjointSets sets(count);
  for (const auto& [i, j] : edges) sets.join(i, j);
  std::vector<std::vector<int>> groups(count);
  for (int i = 0; i < count; ++i) {
    if (votes[i].support > 0) groups[sets.find(i)].push_back(i);
  }
  for (const std::vector<int>& members : groups) {
    if (members.size() < options.min_support) continue;
    Cluster found{proposals_of(votes, members, target, options), {}};
    if (found.proposals.empty()) continue;
    for (const int member : members) found.features.push_back(votes[member].feature);
    clusters.push_back(std::move(found));
  }
}

std::vector<Proposal> select(std::vector<Cluster> clusters, int picture, Span<Keypoint> keypoints,
                             const VoteOptions& options) {
  std::stable_sort(clusters.begin(), clusters.end(), better_supported);
  std::unordered_map<int, int> uses;  // of each tile
  struct Target {
    int support;  // of its strongest proposal
    Region tiles;
  };
  std::unordered_map<int, Target> targets;
  std::vector<Proposal> proposals;
  int active = 0, spares = 0;
  for (auto& [faces, members] : clusters) {
    Proposal& proposal = faces.front();
    std::vector<int> tiles;
    tiles.reserve(members.size());
    for (const int feature : members) tiles.push_back(tile_at(position(keypoints[feature])));
    const auto full = [&](int tile) { return uses[tile] >= options.cover; };
    const bool covered =
        std::count_if(tiles.begin(), tiles.end(), full) >= options.covered_share * tiles.size();
    // The ways in which a row of copies matches one picture are judged together, or not at all.
    const auto known = targets.find(proposal.picture);
    const bool sibling = proposal.picture == picture ||
                         (known != targets.end() &&
                          options.sibling_ratio * proposal.support > known->second.support);
    const bool crowded = known == targets.end() && proposal.picture != picture &&
                         targets.size() >= options.max_targets;
    if (active >= options.max_proposals || crowded || (covered && !sibling)) {
      proposal.spare = 1;
      if (!sibling && spares++ < options.max_spares) proposals.push_back(proposal);
      continue;
    }
    ++active;
    proposals.insert(proposals.end(), faces.begin(), faces.end());
    if (proposal.picture == picture) continue;
    Target& target = targets.emplace(proposal.picture, Target{proposal.support, {}}).first->second;
    // Among many copies each gets few votes, far apart. It serves what lies between them too.
    const auto reach =
        static_cast<int>(std::fmin(options.served * proposal.radius / kTile, kMaxTiles));
    for (int y = -reach; y <= reach; ++y) {
      for (int x = -reach; x <= reach; ++x)
        tiles.push_back(tile_at(proposal.anchor.a + kTile * Point{1.F * x, 1.F * y}));
    }
    const Region own = make_region(tiles);
    for (const int tile : own) uses[tile] += static_cast<int>(!holds(target.tiles, tile));
    target.tiles = united(target.tiles, own);
  }
  return proposals;
}

}  // namespace

std::vector<Proposal> propose(int picture, Span<Keypoint> keypoints, Span<Candidate> candidates,
                              const VoteOptions& options) {
  std::vector<std::uint32_t> curve;
  for (const Keypoint& keypoint : keypoints) curve.push_back(curve_position(position(keypoint)));
  std::vector<std::pair<std::uint64_t, int>> order;
  for (const Candidate& c : candidates) {
    if (c.feature < 0 || c.feature >= static_cast<int>(keypoints.size()) || c.picture < 0 ||
        c.picture >= (1 << 30) || c.variant < 0 || c.variant >= 4) {
      throw std::invalid_argument("a match is out of range");
    }
    const std::uint64_t target = 4ULL * c.picture + c.variant;
    order.emplace_back(target << 32U | curve[c.feature], order.size());
  }
  std::sort(order.begin(), order.end());

  std::vector<Cluster> clusters;
  std::vector<Vote> votes;
  for (auto first = order.begin(), last = first; first != order.end(); first = last) {
    while (last != order.end() && last->first >> 32U == first->first >> 32U) ++last;
    if (static_cast<std::size_t>(last - first) < options.min_support) continue;
    votes.clear();
    for (auto entry = first; entry != last; ++entry) {
      const Candidate& c = candidates[entry->second];
      const Keypoint& own = keypoints[c.feature];
      const Match match{position(own), position(c.keypoint)};
      if (c.picture == picture &&
          norm(match.a - match.b) < options.min_shift + options.shift_per_size * own.scale)
        continue;
      votes.push_back({c.feature, match,
                       implied_map(own, c.keypoint, Variant::from_code(c.variant)), own.scale});
    }
    const auto before = static_cast<std::ptrdiff_t>(clusters.size());
    cluster(votes, candidates[first->second], options, clusters);
    pool_support(clusters.begin() + before, clusters.end(), options);
  }
  return select(std::move(clusters), picture, keypoints, options);
}

}  // namespace cvpattern
