#pragma once

#include <vector>

#include "common/execution.h"
#include "common/span.h"
#include "geometry/transform.h"

namespace cvpattern::motions {

// The nearest other matches of each match, by their positions in one image.
class Neighbours {
 public:
  Neighbours(Span<Match> matches, Point Match::* side, const Execution& execution);

  // Nearest first.
  Span<int> of(int match) const { return {lists_.data() + match * count_, count_}; }
  // The area of the disc that holds the nearest `count` of them, or all if there are fewer.
  float area(int match, std::size_t count = kCount) const;

  static constexpr std::size_t kCount = 32;

 private:
  Span<Match> matches_;
  Point Match::* side_;
  std::size_t count_;
  std::vector<int> lists_;
};

// Two or more distinct matches, borrowed, in a unit that makes each image about 640 across.
struct Scene {
  Scene(Span<Match> all, const Execution& execution)
      : matches(all), in_a(all, &Match::a, execution), in_b(all, &Match::b, execution) {}

  int size() const { return static_cast<int>(matches.size()); }
  std::vector<Match> select(Span<int> indices) const;

  Span<Match> matches;
  Neighbours in_a, in_b;
};

// The object of each match, from 1 on.
using Labels = std::vector<int>;
inline constexpr int kFalse = 0;

}  // namespace cvpattern::motions
