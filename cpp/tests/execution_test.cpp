#include "common/execution.h"

#include <gtest/gtest.h>

#include <stdexcept>
#include <vector>

namespace cvpattern {
namespace {

TEST(ParallelFor, VisitsEachIndexOnce) {
  for (const int threads : {1, 2, 7}) {
    std::vector<int> visits(1000);
    parallel_for(visits.size(), {threads, {}}, [&](std::size_t i, int worker) {
      EXPECT_LT(worker, threads);
      ++visits[i];
    });
    EXPECT_EQ(visits, std::vector<int>(1000, 1));
  }
}

TEST(ParallelFor, RethrowsFromAnyWorker) {
  const auto task = [](std::size_t i, int) {
    if (i == 500) throw std::runtime_error("failed");
  };
  EXPECT_THROW(parallel_for(1000, {4, {}}, task), std::runtime_error);
}

TEST(ParallelFor, StopsWhenInterrupted) {
  int done = 0;
  const Execution execution{1, [&] {
                              if (done == 3) throw std::runtime_error("stop");
                            }};
  EXPECT_THROW(parallel_for(100, execution, [&](std::size_t, int) { ++done; }), std::runtime_error);
  EXPECT_EQ(done, 3);
}

}  // namespace
}  // namespace cvpattern
