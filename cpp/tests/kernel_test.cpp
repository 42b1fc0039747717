#include "search/kernel.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "common/random.h"
#include "search/block.h"
#include "search/lists.h"

namespace cvpattern::search {
namespace {

// Bytes take `levels` evenly spaced values up to `top`. Few give ties and the extreme distances.
std::vector<Descriptor> draw(Random& random, std::size_t count, int levels, int top) {
  std::vector<Descriptor> descriptors(count);
  for (Descriptor& descriptor : descriptors) {
    const bool flat = random.below(4) == 0;
    for (std::uint8_t& bin : descriptor) bin = random.below(levels) * top / (levels - 1);
    if (flat) descriptor.fill(descriptor[0]);
  }
  return descriptors;
}

// Random rows, and columns of two images.
struct Problem {
  explicit Problem(int seed) : random(seed) {
    const int levels = seed % 2 == 0 ? 2 : 256;
    const int top = seed % 3 == 0 ? 255 : 60 + random.below(70);  // AVX2 has a path for small ones
    const int edges[] = {1, 15, 16, 17, 32, 33, kTileColumns};
    columns = draw(random, seed < 7 ? edges[seed] : 1 + random.below(kTileColumns), levels, top);
    queries = draw(random, 1 + random.below(20), levels, top);
    const Span<Descriptor> all = columns;
    const std::size_t cut = random.below(all.size());
    set = DescriptorSet({{all.subspan(0, cut), 0}, {all.subspan(cut, all.size() - cut), 1}});
    numbers = single_list(all.size()).members;
    for (const Descriptor& query : queries) {
      const std::int32_t limits[] = {0, kMaxDistance, squared_distance(query, all[cut])};
      rows.push_back({&query, static_cast<int>(random.below(3)) - 1, limits[random.below(3)]});
    }
  }

  std::vector<Key> hits(const Row& row) const {
    std::vector<Key> keys;
    for (const Number number : numbers) {
      const std::int32_t distance = squared_distance(*row.descriptor, columns[number]);
      if (distance <= row.limit && set[number].image != row.group) {
        keys.push_back(make_key(distance, number));
      }
    }
    return keys;
  }

  Random random;
  std::vector<Descriptor> columns, queries;
  DescriptorSet set{Span<Descriptor>()};
  std::vector<Number> numbers;
  std::vector<Row> rows;
};

class EachKernel : public testing::TestWithParam<Kernel> {};

TEST_P(EachKernel, FindsEveryColumnWithinTheLimit) {
  Block block(GetParam());
  for (int seed = 0; seed < 60; ++seed) {
    const Problem problem(seed);
    block.load(problem.set, problem.numbers);
    std::vector<std::vector<Key>> found(problem.rows.size());
    block.find_all(
        found.size(), [&](std::size_t i) { return problem.rows[i]; },
        [&](std::size_t i, Number number, std::int32_t distance) {
          found[i].push_back(make_key(distance, number));
        });
    for (std::size_t i = 0; i < found.size(); ++i) {
      ASSERT_EQ(found[i], problem.hits(problem.rows[i])) << "seed " << seed;
    }
  }
}

// A flat row and a flat column have the greatest product for their norms.
TEST_P(EachKernel, NoTwoValuesOverflow) {
  Block block(GetParam());
  Descriptor row{}, column{};
  for (int c = 0; c < 256; ++c) {
    column.fill(c);
    block.load(DescriptorSet(Span<Descriptor>(&column, 1)), single_list(1).members);
    for (int r = 0; r < 256; ++r) {
      row.fill(r);
      std::int32_t found = -1;
      block.find_all(
          1, [&](std::size_t) { return Row{&row, kNoGroup, kMaxDistance}; },
          [&](std::size_t, Number, std::int32_t distance) { found = distance; });
      ASSERT_EQ(found, kDescriptorSize * (r - c) * (r - c)) << r << " and " << c;
    }
  }
}

TEST_P(EachKernel, KeepsTheNearestInOrder) {
  const Key missing = make_key(kNoDistance, -1);
  Block block(GetParam());
  for (int seed = 0; seed < 100; ++seed) {
    const Problem problem(seed);
    const int k = 1 + seed % 19;
    block.load(problem.set, problem.numbers);
    std::vector<std::vector<Key>> found(problem.rows.size(), std::vector<Key>(k, missing));
    block.find_nearest(
        found.size(), k, [&](std::size_t i) { return problem.rows[i]; },
        [&](std::size_t i) { return found[i].data(); });
    for (std::size_t i = 0; i < found.size(); ++i) {
      std::vector<Key> expected = problem.hits(problem.rows[i]);
      std::sort(expected.begin(), expected.end());
      expected.resize(k, missing);
      ASSERT_EQ(found[i], expected) << "seed " << seed;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Supported, EachKernel, testing::ValuesIn(supported_kernels()),
                         [](const auto& info) { return std::string(info.param.name); });

}  // namespace

// Keeps addresses out of the tests' names.
void PrintTo(const Kernel& kernel, std::ostream* stream) { *stream << kernel.name; }

}  // namespace cvpattern::search
