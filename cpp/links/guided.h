// Matching descriptors where a map says that they should be.
#pragma once

#include <functional>
#include <vector>

#include "features/picture.h"
#include "links/options.h"
#include "proposals/proposal.h"

namespace cvpattern {

struct FeatureMatch {
  int a, b;               // feature numbers
  std::int32_t distance;  // squared, between the descriptors
};

// Matches that agree with one homography.
struct Consensus {
  Matrix3 b_from_a;
  std::vector<FeatureMatch> matches;
};

struct Disc {
  Point centre;
  float radius = 0;  // 0: nowhere
};

class GuidedMatcher {
 public:
  GuidedMatcher(const Picture& a, const Picture& b, const MatchingOptions& options);

  // For each feature of a `within`, the best of b within window(position) whose scale and
  // orientation suit the map. No position is used twice, though SIFT gives many several
  // orientations. `matches` are known already, of features that get no window.
  std::vector<FeatureMatch> match(const Matrix3& b_from_a, Variant variant, Disc within,
                                  const std::function<Disc(Point)>& window,
                                  std::vector<FeatureMatch> matches = {}) const;

  // Alternates matching and fitting, outwards from a proposal, until no more matches come or
  // those so far make it `pointless` to go on.
  Consensus grow(const Proposal& proposal, const std::function<bool(Span<Match>)>& pointless) const;

  std::vector<Match> positions(const std::vector<FeatureMatch>& matches) const;

 private:
  std::int32_t distance(int feature, int other, Variant variant) const;
  FeatureMatch best_match(int feature, Disc window, const Matrix2& linear, Variant variant) const;

  const Picture &a_, &b_;
  const MatchingOptions& options_;
  Grid grid_;                                      // over b
  std::vector<int> starts_;                        // of each cell's run in members_
  std::vector<std::pair<Keypoint, int>> members_;  // with their numbers, cell by cell
  std::vector<Point> directions_a_, directions_b_;
  mutable std::vector<int> near_;  // room for the features of b in one window
};

}  // namespace cvpattern
