#include "links/proposals.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "common/disjoint_sets.h"
#include "geometry/fitting.h"

namespace cvpattern {
namespace {

constexpr int kWindow = 40;     // matches compared on each side, along a space-filling curve
constexpr int kMinSupport = 3;  // matches in a proposal
constexpr int kCover = 4;       // proposals that a place serves before further ones are spare
constexpr int kMaxFaces = 5;    // proposals from one cluster
constexpr int kMaxProposals = 64;
constexpr int kMaxSpares = 32;

// Z-order: close codes are close in the image.
std::uint32_t curve_position(const Keypoint& k) {
  const auto x = static_cast<std::uint32_t>(std::clamp(k.x, 0.F, 65535.F));
  const auto y = static_cast<std::uint32_t>(std::clamp(k.y, 0.F, 65535.F));
  std::uint32_t code = 0;
  for (unsigned bit = 0; bit < 16; ++bit)
    code |= (x & 1U << bit) << bit | (y & 1U << bit) << (bit + 1);
  return code;
}

struct Vote {
  int feature;
  Match match;
  Matrix2 linear;
  float size;  // of the keypoint in a
  int support = 0;
};

bool coincide(const Vote& v, const Vote& w) {
  return squared_norm(v.match.a - w.match.a) < 4 || squared_norm(v.match.b - w.match.b) < 4;
}

// Tolerant enough for a plane turned by some 50 degrees.
bool consistent(const Vote& v, const Vote& w) {
  const Point step = w.match.a - v.match.a;
  const Point column{v.linear.xx, v.linear.yx}, other{w.linear.xx, w.linear.yx};
  const float reach = 50 + 8 * (v.size + w.size);
  const Point expected = 0.5F * (v.linear + w.linear)(step);
  const bool near = squared_norm(step) < reach * reach;
  const bool alike = squared_norm(column - other) < 0.4F * dot(column, other);
  const bool placed =
      squared_norm(w.match.b - v.match.b - expected) < 0.12F * squared_norm(expected) + 6;
  return (static_cast<int>(near) & static_cast<int>(alike) & static_cast<int>(placed)) != 0 &&
         !coincide(v, w);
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
                 Proposal& proposal) {
  std::vector<const Vote*> chosen{&votes[best]};
  for (const int member : members) {
    const Vote& vote = votes[member];
    const auto repeats = [&](const Vote* other) { return coincide(*other, vote); };
    if (chosen.size() < 24 && consistent(votes[best], vote) &&
        std::none_of(chosen.begin(), chosen.end(), repeats)) {
      chosen.push_back(&vote);
    }
  }
  if (chosen.size() < kMinSupport) return false;
  std::vector<Match> matches;
  Matrix2 sum{0, 0, 0, 0};
  for (const Vote* vote : chosen) {
    matches.push_back(vote->match);
    sum = sum + vote->linear;
  }
  const auto first = fit_affine(matches, {1.F / matches.size() * sum, 60});
  if (!first) return false;
  const Matrix3 map = refine_homography(*first, matches, 3);
  const Point centre = centroid(matches).a;
  proposal.anchor = {centre, map(centre)};
  proposal.linear = map.jacobian(centre);
  int fitting = 0;
  for (const Match& match : matches) {
    if (norm(map(match.a) - match.b) > 5) continue;
    proposal.radius = std::max(proposal.radius, norm(match.a - centre));
    ++fitting;
  }
  proposal.support = static_cast<int>(
      members.size() * fitting /
      std::max<std::size_t>(matches.size(), members.size() < 8 ? members.size() : 0));
  return fitting >= kMinSupport && proposal.linear.stretch() < 4;
}

// The faces of a solid object run into one cluster, so votes that the maps so far leave
// unexplained get a map of their own.
std::vector<Proposal> proposals_of(const std::vector<Vote>& votes, std::vector<int> members,
                                   const Candidate& target) {
  std::vector<Proposal> proposals;
  for (int attempt = 0; attempt < kMaxFaces && members.size() >= kMinSupport; ++attempt) {
    const int best = *std::max_element(members.begin(), members.end(), [&](int i, int j) {
      return votes[i].support < votes[j].support;
    });
    Proposal proposal;
    proposal.image = target.image;
    proposal.variant = target.variant;
    const bool fitted = fit_cluster(votes, best, members, proposal);
    if (fitted) proposals.push_back(proposal);
    const auto settled = [&](int member) {
      const Point step = votes[member].match.a - proposal.anchor.a;
      const Point error = proposal.anchor.b + proposal.linear(step) - votes[member].match.b;
      return member == best || (fitted && norm(error) < 4 + 0.03F * norm(step));
    };
    members.erase(std::remove_if(members.begin(), members.end(), settled), members.end());
  }
  return proposals;
}

// On a page of type every common word makes a cluster, and the true map is only many small ones.
// So the best of the clusters that share a map is credited with the support of all.
void pool_support(std::vector<Cluster>::iterator first, std::vector<Cluster>::iterator last) {
  std::stable_sort(first, last, better_supported);
  last = first + std::min<std::ptrdiff_t>(last - first, 400);
  std::vector<char> pooled(last - first);
  for (auto own = first; own != last; ++own) {
    if (pooled[own - first] != 0) continue;
    Proposal& best = own->proposals.front();
    std::vector<Match> anchors{best.anchor};
    for (auto other = own + 1; other != last; ++other) {
      const Proposal& more = other->proposals.front();
      const Point expected = 0.5F * (best.linear + more.linear)(more.anchor.a - best.anchor.a);
      if (pooled[other - first] == 0 &&
          norm(more.anchor.b - best.anchor.b - expected) < 3 + 0.03F * norm(expected)) {
        pooled[other - first] = 1;
        best.support += more.support;
        anchors.push_back(more.anchor);
      }
    }
    if (anchors.size() < 5) continue;
    // Together they fix the map far better than one word does.
    const Matrix3 map =
        refine_homography(fit_affine(anchors, {best.linear, 60}).value_or(Matrix3{}), anchors, 2);
    const Point centre = centroid(anchors).a;
    best.anchor = {centre, map(centre)};
    best.linear = map.jacobian(centre);
    for (const Match& anchor : anchors)
      best.radius = std::max(best.radius, norm(anchor.a - centre));
  }
}

// Clusters of consistent votes, all for one image and variant.
void cluster(std::vector<Vote>& votes, const Candidate& target, std::vector<Cluster>& clusters) {
  const auto count = static_cast<int>(votes.size());
  std::vector<std::pair<int, int>> edges;
  for (int i = 0; i < count; ++i) {
    for (int j = i + 1; j < std::min(count, i + 1 + kWindow); ++j) {
      if (!consistent(votes[i], votes[j])) continue;
      edges.emplace_back(i, j);
      ++votes[i].support;
      ++votes[j].support;
    }
  }
  if (edges.size() < kMinSupport - 1) return;
  DisjointSets sets(count);
  for (const auto& [i, j] : edges) sets.join(i, j);
  std::vector<std::vector<int>> groups(count);
  for (int i = 0; i < count; ++i) {
    if (votes[i].support > 0) groups[sets.find(i)].push_back(i);
  }
  for (const std::vector<int>& members : groups) {
    if (members.size() < kMinSupport) continue;
    Cluster found{proposals_of(votes, members, target), {}};
    if (found.proposals.empty()) continue;
    for (const int member : members) found.features.push_back(votes[member].feature);
    clusters.push_back(std::move(found));
  }
}

std::vector<Proposal> select(std::vector<Cluster> clusters, int image,
                             const std::vector<std::uint32_t>& curve) {
  std::stable_sort(clusters.begin(), clusters.end(), better_supported);
  std::unordered_map<int, int> uses;  // of each tile of 32 x 32 pixels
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
    for (const int feature : members) tiles.push_back(static_cast<int>(curve[feature] >> 10U));
    const auto full = [&](int tile) { return uses[tile] >= kCover; };
    const bool covered = std::count_if(tiles.begin(), tiles.end(), full) >= 0.5 * tiles.size();
    // The ways in which a row of copies matches one image are judged together, or not at all.
    const auto known = targets.find(proposal.image);
    const bool sibling = proposal.image == image ||
                         (known != targets.end() && 4 * proposal.support > known->second.support);
    if (active >= kMaxProposals || (covered && !sibling)) {
      proposal.spare = 1;
      if (!sibling && spares++ < kMaxSpares) proposals.push_back(proposal);
      continue;
    }
    ++active;
    proposals.insert(proposals.end(), faces.begin(), faces.end());
    if (proposal.image == image) continue;
    Target& target = targets.emplace(proposal.image, Target{proposal.support, {}}).first->second;
    const Region own = make_region(tiles);
    for (const int tile : own) uses[tile] += static_cast<int>(!holds(target.tiles, tile));
    target.tiles = united(target.tiles, own);
  }
  return proposals;
}

}  // namespace

std::vector<Proposal> propose(int image, Span<Keypoint> keypoints,
                              std::vector<Candidate> candidates) {
  std::vector<std::uint32_t> curve;
  for (const Keypoint& keypoint : keypoints) curve.push_back(curve_position(keypoint));
  std::vector<std::pair<std::uint64_t, int>> order;
  for (const Candidate& c : candidates) {
    const std::uint64_t target = 4ULL * c.image + c.variant;
    order.emplace_back(target << 32U | curve[c.feature], order.size());
  }
  std::sort(order.begin(), order.end());

  std::vector<Cluster> clusters;
  std::vector<Vote> votes;
  for (auto first = order.begin(), last = first; first != order.end(); first = last) {
    while (last != order.end() && last->first >> 32U == first->first >> 32U) ++last;
    if (last - first < kMinSupport) continue;
    votes.clear();
    for (auto entry = first; entry != last; ++entry) {
      const Candidate& c = candidates[entry->second];
      const Keypoint& own = keypoints[c.feature];
      const Match match{position(own), position(c.keypoint)};
      if (c.image == image && norm(match.a - match.b) < 12 + 2 * own.scale) continue;
      votes.push_back({c.feature, match,
                       implied_map(own, c.keypoint, Variant::from_code(c.variant)), own.scale});
    }
    const auto before = static_cast<std::ptrdiff_t>(clusters.size());
    cluster(votes, candidates[first->second], clusters);
    pool_support(clusters.begin() + before, clusters.end());
  }
  return select(std::move(clusters), image, curve);
}

}  // namespace cvpattern
