#pragma once

#include <algorithm>
#include <vector>

#include "geometry/transform.h"

namespace cvpattern {

// Finds the match that lies nearest to a point on one of its sides.
class NearestMatch {
 public:
  NearestMatch() = default;
  // With `of_b`, the matches are turned round, so that what was b is a.
  NearestMatch(std::vector<Match> matches, bool of_b) : matches_(std::move(matches)) {
    if (of_b) {
      for (Match& m : matches_) std::swap(m.a, m.b);
    }
    std::stable_sort(matches_.begin(), matches_.end(),
                     [](const Match& m, const Match& n) { return m.a.y < n.a.y; });
  }

  bool empty() const { return matches_.empty(); }

  // Outwards from the row of `p`, until the rows are further than the nearest so far.
  Match operator()(Point p) const {
    const auto start = std::partition_point(matches_.begin(), matches_.end(),
                                            [&](const Match& m) { return m.a.y < p.y; });
    Match best;
    float least = INFINITY;
    const auto is_beyond = [&](const Match& m) {
      if (squared_norm(m.a - p) < least) {
        least = squared_norm(m.a - p);
        best = m;
      }
      return (m.a.y - p.y) * (m.a.y - p.y) > least;
    };
    for (auto m = start; m != matches_.end() && !is_beyond(*m);) ++m;
    for (auto m = start; m != matches_.begin() && !is_beyond(m[-1]);) --m;
    return best;
  }

 private:
  std::vector<Match> matches_;  // from the top down
};

}  // namespace cvpattern
