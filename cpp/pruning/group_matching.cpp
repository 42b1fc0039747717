#include "pruning/group_matching.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "pruning/assignment.h"
#include "search/long_tasks.h"

namespace cvpattern::pruning {
namespace {

using Group = Span<std::int32_t>;

// The score of two groups. Where that is below `wanted`, it may give a bound that is too.
double score(Group q, Group p, const Cosets& cosets, const MatchOptions& options, double wanted,
             const Execution& execution) {
  const std::size_t size = std::max(q.size(), p.size());
  const bool exact = options.score == Score::kExact;
  std::vector<double> weights(exact ? size * size : 0), row_best(q.size()), column_best(p.size());
  const auto [lowest, highest] = std::minmax_element(p.begin(), p.end());
  for (std::size_t row = 0; row < q.size(); ++row) {
    const Group coset = cosets[q[row]];
    const auto* first = std::lower_bound(coset.begin(), coset.end(), *lowest);
    const auto* last = std::upper_bound(first, coset.end(), *highest);
    for (std::size_t column = 0; first != last && column < p.size(); ++column) {
      const auto* match = std::lower_bound(first, last, p[column]);
      if (match == last || *match != p[column]) continue;
      double weight = 1;
      if (exact) {
        weight = std::exp(-cosets.distances[match - cosets.indices.begin()] / options.alpha);
        weights[row * size + column] = weight;
      }
      row_best[row] = std::max(row_best[row], weight);
      column_best[column] = std::max(column_best[column], weight);
    }
  }
  const double forward = std::accumulate(row_best.begin(), row_best.end(), 0.0);
  if (options.score == Score::kBound) return forward;
  const double tight =
      std::min(forward, std::accumulate(column_best.begin(), column_best.end(), 0.0));
  return !exact || tight < wanted ? tight : best_assignment(weights, size, execution);
}

// Counts, for each of many keys, the voters that named it. A voter's votes come in one run.
class Votes {
 public:
  explicit Votes(std::size_t keys) : tallies_(keys) {}

  void add(std::int32_t key, std::int32_t voter) {
    Tally& tally = tallies_[key];
    if (tally.count == 0) named_.push_back(key);
    tally.count += tally.last_voter != voter;
    tally.last_voter = voter;
  }

  // The keys with at least `least` votes, most votes first and then in order. Starts afresh.
  std::vector<std::int32_t> take(double least) {
    std::vector<std::int32_t> keys;
    for (const std::int32_t key : named_) {
      if (tallies_[key].count >= least) keys.push_back(key);
    }
    std::sort(keys.begin(), keys.end(), [&](std::int32_t a, std::int32_t b) {
      return std::pair(tallies_[b].count, a) < std::pair(tallies_[a].count, b);
    });
    for (const std::int32_t key : named_) tallies_[key] = {};
    named_.clear();
    return keys;
  }

 private:
  struct Tally {
    std::int32_t count = 0, last_voter = -1;
  };
  std::vector<Tally> tallies_;
  std::vector<std::int32_t> named_;
};

}  // namespace

std::vector<GroupPair> match_groups(const Layout& layout, const Cosets& cosets,
                                    Span<std::uint8_t> centres, const MatchOptions& options,
                                    double threshold, int partners, const Execution& execution) {
  const std::size_t count = centres.size(), images = layout.starts.size() - 1;
  std::vector<std::int32_t> image_of;
  std::int32_t largest = 0;
  for (std::size_t image = 0; image < images; ++image) {
    image_of.resize(layout.starts[image + 1], image);
    largest = std::max(largest, layout.starts[image + 1] - layout.starts[image]);
  }
  if (threshold > largest) return {};
  const search::Lists groups = spatial_groups(layout, centres, options.k, execution);
  const search::Lists holders = search::make_lists(count, [&](auto add) {
    for (std::size_t centre = 0; centre < count; ++centre) {
      if (centre % 1024 == 0) execution.poll();
      for (const std::int32_t member : groups[centre]) add(member, centre);
    }
  });

  // Walks q's group -> co-sets -> the groups of one image that hold those matches. -1 for none.
  const auto partner_in = [&](std::int32_t image, Group group, Votes& votes,
                              const Execution& serial) {
    const std::int32_t first = layout.starts[image], end = layout.starts[image + 1];
    for (const std::int32_t member : group) {
      const Group coset = cosets[member];
      for (const auto* match = std::lower_bound(coset.begin(), coset.end(), first);
           match != coset.end() && *match < end; ++match) {
        for (const std::int32_t p : holders[*match]) votes.add(p - first, member);
      }
    }
    for (const std::int32_t p : votes.take(threshold)) {
      serial.poll();
      if (options.score == Score::kBound ||
          score(group, groups[first + p], cosets, options, threshold, serial) >= threshold) {
        return first + p;
      }
    }
    return -1;
  };

  constexpr std::size_t kBatch = 256;
  std::vector<std::vector<GroupPair>> found((count + kBatch - 1) / kBatch);
  search::for_long_tasks(found.size(), execution, [&](std::size_t batch, const Execution& serial) {
    Votes image_votes(images), group_votes(largest);
    for (std::size_t q = batch * kBatch; q < std::min(count, (batch + 1) * kBatch); ++q) {
      if (!centres[q]) continue;
      serial.poll();
      // Eq. 3 with a whole image in place of p's group rules out most images at 1 / k of the cost.
      for (const std::int32_t member : groups[q]) {
        for (const std::int32_t match : cosets[member]) image_votes.add(image_of[match], member);
      }
      int taken = 0;
      for (const std::int32_t image : image_votes.take(threshold)) {
        const std::int32_t p = partner_in(image, groups[q], group_votes, serial);
        if (p < 0) continue;
        found[batch].push_back({static_cast<std::int32_t>(q), p});
        if (++taken == partners) break;
      }
    }
  });
  std::vector<GroupPair> pairs;
  for (const auto& batch : found) pairs.insert(pairs.end(), batch.begin(), batch.end());
  return pairs;
}

std::vector<double> score_groups(const Layout& layout, const Cosets& cosets, Span<GroupPair> pairs,
                                 const MatchOptions& options, const Execution& execution) {
  std::vector<std::uint8_t> centres(layout.keypoints.size());
  for (const GroupPair pair : pairs) centres[pair.q] = centres[pair.p] = 1;
  const search::Lists groups = spatial_groups(layout, centres, options.k, execution);
  std::vector<double> scores(pairs.size());
  search::for_long_tasks(pairs.size(), execution, [&](std::size_t i, const Execution& serial) {
    scores[i] = score(groups[pairs[i].q], groups[pairs[i].p], cosets, options, 0, serial);
  });
  return scores;
}

}  // namespace cvpattern::pruning
