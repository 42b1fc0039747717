#include "hierarchy/forsyth.h"

#include <algorithm>
#include <cmath>

namespace cvpattern::hierarchy {

std::vector<double> forsyth(MatrixView points, const Execution& execution) {
  const std::size_t size = points.rows;
  std::vector<double> matrix(size * size), nearest(size);
  parallel_for(size, execution, [&](std::size_t i, int) {
    double least = kInfinity;
    for (int j = 0; j < points.rows; ++j) {
      double squared = 0;
      for (int k = 0; k < points.columns; ++k) {
        const double difference = points.row(static_cast<int>(i))[k] - points.row(j)[k];
        squared += difference * difference;
      }
      matrix[i * size + j] = squared;
      if (squared > 0) least = std::min(least, squared);
    }
    nearest[i] = least < kInfinity ? std::sqrt(least) : 0;
  });

  double loneliest = 0;
  for (const double distance : nearest) loneliest = std::max(loneliest, distance);
  if (loneliest == 0) return matrix;  // all points coincide
  parallel_for(size, execution, [&](std::size_t i, int) {
    const double width = 2 * loneliest - nearest[i];
    double* row = matrix.data() + i * size;
    for (std::size_t j = 0; j < size; ++j) row[j] /= width * width + row[j];
  });
  return matrix;
}

}  // namespace cvpattern::hierarchy
