// Matching of spatial groups: Equations 1 to 3 of Yuan, Li, Fu, Wu and Huang (ICIP 2007).
#pragma once

#include <cstdint>
#include <vector>

#include "common/execution.h"
#include "pruning/spatial_groups.h"

namespace cvpattern::pruning {

// A borrowed co-set graph: symmetric, in compressed rows with ascending indices.
struct Cosets {
  Span<std::int64_t> indptr;
  Span<std::int32_t> indices;
  Span<std::int32_t> distances;  // squared

  Span<std::int32_t> operator[](std::int32_t feature) const {
    return indices.subspan(indptr[feature], indptr[feature + 1] - indptr[feature]);
  }
};

// Each is at most the one before.
enum class Score {
  kBound,  // Eq. 3: how many members of q's group have a match in p's
  kTight,  // the smaller of Eq. 3's two directions
  kExact,  // Eq. 2: the best one-to-one total of Eq. 1's weights
};

struct MatchOptions {
  int k = 25;
  Score score = Score::kBound;
  double alpha = 1;  // of Eq. 1; positive, and may be infinite
};

struct GroupPair {
  std::int32_t q, p;  // the two centres
};

// Pairs of centres whose score reaches `threshold`, which is positive, in order of q. Each q has
// at most `partners` of them, each in another image: the one there that Eq. 3 rates highest.
// The cost follows the number of matches, as only groups that share one are touched.
std::vector<GroupPair> match_groups(const Layout& layout, const Cosets& cosets,
                                    Span<std::uint8_t> centres, const MatchOptions& options,
                                    double threshold, int partners, const Execution& execution);

std::vector<double> score_groups(const Layout& layout, const Cosets& cosets, Span<GroupPair> pairs,
                                 const MatchOptions& options, const Execution& execution);

}  // namespace cvpattern::pruning
