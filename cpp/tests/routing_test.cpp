#include "search/routing.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "common/random.h"

namespace cvpattern::search {
namespace {

constexpr int kCells = 5, kProbes = 2, kNearest = 3, kPerImage = 700;

// Three images, whose features are also the queries. Few values make many ties, and one cell is
// longer than a block.
class Routing : public testing::Test {
 protected:
  Routing() {
    Random random(1);
    for (int number = 0; number < 3 * kPerImage; ++number) {
      Descriptor descriptor{};
      for (int bin = 0; bin < 6; ++bin) descriptor[bin] = random.below(3);
      descriptors.push_back(descriptor);
      images.push_back(number - number % kPerImage);
      const int cell = std::min<int>(random.below(8), kCells - 1);
      cells[cell].push_back({descriptor, number / kPerImage, number % kPerImage, 0});
      probed.insert(probed.end(), {cell, number % 3 == 0 ? -1 : (cell + 2) % kCells});
    }
  }

  std::vector<Key> search(const std::vector<int>& bounds, Hidden hidden) const {
    std::vector<Key> keys(descriptors.size() * kNearest, kNoKey);
    for (std::size_t shard = 0; shard + 1 < bounds.size(); ++shard) {
      const Route made = route(probed, kProbes, bounds[shard], bounds[shard + 1]);
      std::vector<Descriptor> queries;
      std::vector<std::int32_t> own_images, own_cells, counts;
      for (const int query : made.queries) {
        queries.push_back(descriptors[query]);
        own_images.push_back(images[query]);
      }
      std::vector<Span<Posting>> pieces;
      for (int cell = bounds[shard]; cell < bounds[shard + 1]; ++cell) {
        const Span<Posting> all = cells[cell];
        own_cells.push_back(cell - bounds[shard]);
        counts.push_back(static_cast<int>(all.size()));
        pieces.insert(pieces.end(), {all.subspan(0, 7), all.subspan(7, all.size() - 7)});
      }
      std::vector<Key> found(queries.size() * kNearest, kNoKey);
      scan({{queries, own_images}, made.visitors.starts, made.visitors.members},
           {own_cells, counts, pieces, bases}, hidden, found.data(), kNearest, {});
      merge_keys(made.queries, found.data(), keys.data(), kNearest);
    }
    return keys;
  }

  std::vector<Descriptor> descriptors;
  std::vector<std::int32_t> images, probed;
  std::vector<Number> bases{0, -1, 2 * kPerImage};
  std::vector<Posting> cells[kCells];
};

TEST_F(Routing, AnyShardsFindTheNearestInTheProbedCells) {
  const std::vector<std::uint8_t> bits(50, 0x0F);
  std::vector<Key> expected;
  for (std::size_t query = 0; query < descriptors.size(); ++query) {
    std::vector<Key> keys(kNearest, kNoKey);
    for (const int cell : Span<std::int32_t>(&probed[query * kProbes], kProbes)) {
      for (const Posting& each : cell < 0 ? Span<Posting>() : Span<Posting>(cells[cell])) {
        const Number base = bases[each.slot], number = base + each.feature;
        if (base < 0 || base == images[query] || (number < 400 && number % 8 < 4)) continue;
        keys.push_back(make_key(squared_distance(descriptors[query], each.descriptor), number));
      }
    }
    std::sort(keys.begin(), keys.end());
    expected.insert(expected.end(), keys.begin(), keys.begin() + kNearest);
  }
  EXPECT_EQ(search({0, kCells}, {bits}), expected);
  EXPECT_EQ(search({0, 1, 1, 3, kCells}, {bits}), expected);
}

TEST_F(Routing, APostingOfNoImageIsRefused) {
  cells[1][9].slot = 3;
  EXPECT_THROW(search({0, kCells}, {}), std::invalid_argument);
}

TEST_F(Routing, AChecksumNoticesEveryFlippedBitAndZeros) {
  const Posting& posting = cells[0][0];
  for (std::size_t bit = 0; bit < 8 * offsetof(Posting, check); ++bit) {
    Posting flipped = posting;
    reinterpret_cast<unsigned char*>(&flipped)[bit / 8] ^= 1U << bit % 8;
    EXPECT_NE(checksum_of(flipped), checksum_of(posting));
  }
  EXPECT_NE(checksum_of({}), 0U);
}

}  // namespace
}  // namespace cvpattern::search
