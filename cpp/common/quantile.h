#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace cvpattern {

// The value that `share` of the others lie below. Reorders `values`, which must not be empty.
template <class T>
T quantile(std::vector<T>& values, double share) {
  const auto place = values.begin() + std::lround(share * (values.size() - 1));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

}  // namespace cvpattern
