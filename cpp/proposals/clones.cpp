#include "proposals/clones.h"

#include <algorithm>
#include <tuple>

#include "features/variant.h"

namespace cvpattern {
namespace {

struct Pair {
  int a, b;  // specks, in order
  Match at;
  Turn turn;
  float strength = 0;
};

Pair reversed(const Pair& pair) {
  return {pair.b,
          pair.a,
          {pair.at.b, pair.at.a},
          {pair.turn.correlation, pair.turn.b_from_a.transposed()}};
}

// In the order of their first specks, which is that of their rows.
std::vector<Pair> distinct_pairs(Span<Point> places, Span<Waves> waves, const LookAlikes& alike,
                                 bool mirrored, const CloneGuessOptions& options) {
  const std::size_t each = alike.specks.size() / places.size();
  std::vector<Pair> pairs;
  for (int a = 0; a < static_cast<int>(places.size()); ++a) {
    const Span<int> specks = alike.specks.subspan(a * each, each);
    const Span<int> distances = alike.distances.subspan(a * each, each);
    float least = 0;  // made when first needed
    for (std::size_t rank = 0, tried = 0; rank < each && specks[rank] >= 0; ++rank) {
      const int b = specks[rank], last = specks[each - 1];
      if (norm(places[b] - places[a]) < options.min_distance) continue;
      const float ratio = tried++ < options.tried ? options.near : options.far_nearer;
      if (distances[rank] >= ratio * distances[each - 1]) break;
      const Pair pair{a, b, {places[a], places[b]}, best_turn(waves[a], waves[b], mirrored)};
      if (pair.turn.correlation < options.min_correlation) continue;
      if (least == 0 && last >= 0)
        least = 1 - options.distinct * (1 - best_turn(waves[a], waves[last], mirrored).correlation);
      if (pair.turn.correlation > least) pairs.push_back(a < b ? pair : reversed(pair));
    }
  }
  std::stable_sort(pairs.begin(), pairs.end(), [](const Pair& p, const Pair& q) {
    return std::tie(p.a, p.b) < std::tie(q.a, q.b);
  });
  const auto same = [](const Pair& p, const Pair& q) { return p.a == q.a && p.b == q.b; };
  pairs.erase(std::unique(pairs.begin(), pairs.end(), same), pairs.end());
  return pairs;
}

bool agree(const Pair& pair, const Pair& other, float reach, const CloneGuessOptions& options) {
  const Point step = other.at.a - pair.at.a;
  if (squared_norm(step) > reach * reach) return false;
  const Matrix2& turn = pair.turn.b_from_a;
  return dot(turn({1, 0}), other.turn.b_from_a({1, 0})) > options.min_cosine &&
         norm(pair.at.b + turn(step) - other.at.b) < options.tolerance + options.slack * norm(step);
}

void add_support(std::vector<Pair>& pairs, const CloneGuessOptions& options) {
  const auto evidence = [&](const Pair& pair) {
    const float r = std::min(pair.turn.correlation, options.certain);
    return -std::log(1 - r * r);
  };
  for (auto pair = pairs.begin(); pair != pairs.end(); ++pair) {
    pair->strength += evidence(*pair);
    for (auto next = pair + 1; next != pairs.end() && next->at.a.y < pair->at.a.y + options.reach;
         ++next) {
      if (std::abs(next->at.a.x - pair->at.a.x) > options.reach ||
          !agree(*pair, *next, options.reach, options))
        continue;
      pair->strength += evidence(*next);
      next->strength += evidence(*pair);
    }
  }
}

}  // namespace

std::vector<Proposal> propose_clones(Span<Point> places, Span<Waves> waves, const LookAlikes& alike,
                                     bool mirrored, const Matrix3& to_picture,
                                     const CloneGuessOptions& options) {
  if (places.empty()) return {};
  std::vector<Pair> pairs = distinct_pairs(places, waves, alike, mirrored, options), chosen;
  add_support(pairs, options);
  std::stable_sort(pairs.begin(), pairs.end(),
                   [](const Pair& p, const Pair& q) { return p.strength > q.strength; });
  const Matrix2 zoom = to_picture.jacobian({});
  std::vector<Proposal> proposals;
  for (const Pair& pair : pairs) {
    if (pair.strength < options.min_strength || chosen.size() == options.proposals) break;
    const auto covers = [&](const Pair& p) { return agree(p, pair, options.covered, options); };
    if (std::any_of(chosen.begin(), chosen.end(), covers)) continue;
    chosen.push_back(pair);
    Proposal& proposal = proposals.emplace_back();
    proposal.variant = Variant{mirrored, false}.code();
    proposal.dense = 1;
    proposal.anchor = {to_picture(pair.at.a), to_picture(pair.at.b)};
    proposal.linear = zoom * pair.turn.b_from_a * zoom.inverse();
    proposal.radius = kSpeckRadius * zoom.scale();
  }
  return proposals;
}

}  // namespace cvpattern
