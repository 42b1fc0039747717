#include <gtest/gtest.h>

#include <algorithm>
#include <stdexcept>

#include "common/random.h"
#include "hierarchy/dioid.h"
#include "hierarchy/forsyth.h"
#include "hierarchy/nonreciprocal.h"
#include "hierarchy/semi_reciprocal.h"
#include "hierarchy/thinning.h"

namespace cvpattern::hierarchy {
namespace {

const Execution kTwoThreads{2, {}};

// With ties, zeros and absent arcs.
std::vector<double> random_matrix(int size, Random& random) {
  const double density = random.uniform();
  std::vector<double> values(size * size, kInfinity);
  for (double& value : values) {
    if (random.uniform() < density * density) value = static_cast<double>(random.below(100));
  }
  for (int i = 0; i < size; ++i) values[i * size + i] = 0;
  return values;
}

TEST(Hierarchy, EveryRouteEqualsTheDioidPower) {
  Random random(1);
  for (int size = 0; size < 70; ++size) {
    const std::vector<double> values = random_matrix(size, random);
    const MatrixView matrix{values.data(), size, size};
    std::vector<double> power = values;
    for (int hops = 1; hops < size; hops *= 2) {
      power = dioid_product({power.data(), size, size}, {power.data(), size, size}, kTwoThreads);
    }
    const Network network = network_of(matrix, {});
    EXPECT_EQ(dioid_closure(network, {}), power);

    for (int i = 0; i < size; ++i) {
      for (int j = 0; j < size; ++j) {
        power[i * size + j] = std::max(power[i * size + j], power[j * size + i]);
      }
    }
    for (const auto& merges :
         {nonreciprocal_linkage(network, {}), nonreciprocal_linkage(thin(matrix, {}), {}),
          semi_reciprocal_linkage(network, size, {})}) {
      EXPECT_TRUE(is_tree(merges));
      EXPECT_EQ(ultrametric(merges, size, kTwoThreads), power);
    }
  }
}

TEST(Hierarchy, ForsythIsLighterFromACrowdedPoint) {
  const std::vector<double> points{0, 1, 5};
  const std::vector<double> matrix = forsyth({points.data(), 3, 1}, kTwoThreads);
  EXPECT_DOUBLE_EQ(matrix[1 * 3 + 2], 16.0 / (49 + 16));
  EXPECT_DOUBLE_EQ(matrix[2 * 3 + 1], 16.0 / (16 + 16));
}

TEST(Hierarchy, CanBeInterrupted) {
  Random random(1);
  const std::vector<double> values = random_matrix(400, random);
  const Execution interrupted{1, [] { throw std::runtime_error("stop"); }};
  EXPECT_THROW(thin({values.data(), 400, 400}, interrupted), std::runtime_error);
  EXPECT_THROW(nonreciprocal_linkage({2, {{0, 1, 1}}}, interrupted), std::runtime_error);
}

}  // namespace
}  // namespace cvpattern::hierarchy
