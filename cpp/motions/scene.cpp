#include "motions/scene.h"

#include <algorithm>

#include "common/numbers.h"
#include "pruning/spatial_groups.h"

namespace cvpattern::motions {

Neighbours::Neighbours(Span<Match> matches, Point Match::* side, const Execution& execution)
    : matches_(matches), side_(side), count_(std::min(kCount, matches.size() - 1)) {
  std::vector<Keypoint> keypoints;
  for (const Match& match : matches) keypoints.push_back({(match.*side).x, (match.*side).y, 1, 0});
  const std::vector<std::int32_t> starts{0, static_cast<std::int32_t>(matches.size())};
  const std::vector<std::uint8_t> all(matches.size(), 1);
  const search::Lists groups =
      pruning::spatial_groups({keypoints, starts}, all, static_cast<int>(count_) + 1, execution);
  for (std::size_t i = 0; i < matches.size(); ++i) {
    lists_.insert(lists_.end(), groups[i].begin() + 1, groups[i].end());
  }
}

float Neighbours::area(int match, std::size_t count) const {
  const int last = of(match)[std::min(count, count_) - 1];
  return static_cast<float>(kPi) * squared_norm(matches_[last].*side_ - matches_[match].*side_) +
         1e-3F;
}

std::vector<Match> Scene::select(Span<int> indices) const {
  std::vector<Match> selected;
  selected.reserve(indices.size());
  for (const int index : indices) selected.push_back(matches[index]);
  return selected;
}

}  // namespace cvpattern::motions
