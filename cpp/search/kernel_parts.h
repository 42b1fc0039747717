// What the kernels share. Each inlines these loops, so they are compiled for its instruction set.
#pragma once

#include <algorithm>
#include <cstring>

#include "search/kernel.h"

namespace cvpattern::search {

extern const Kernel kAvx512Kernel, kAvx2Kernel, kNeonKernel, kPlainKernel;

inline constexpr int kWords = kDescriptorSize / 4;  // four-byte words in a descriptor

inline std::int32_t squared_norm(const Descriptor& descriptor) {
  return squared_distance(descriptor, Descriptor{});
}

// Stores word w of every column side by side, with squared norms as the terms.
inline void interleave(const Descriptor* const* columns, Panel& panel) {
  for (int lane = 0; lane < kLanes; ++lane) {
    panel.terms[lane] = squared_norm(*columns[lane]);
    for (int word = 0; word < kWords; ++word) {
      std::memcpy(panel.bytes + 4 * (word * kLanes + lane), columns[lane]->data() + 4 * word, 4);
    }
  }
}

inline Key key_of(const Tile& tile, unsigned hit, const std::int32_t* numbers) {
  return make_key(tile.distances[hit], numbers[hit % kTileColumns]);
}

// Kernel::insert. It has no branches on the keys, as where one lands cannot be predicted.
inline void insert_portably(const Tile& tile, int hits, const std::int32_t* numbers,
                            Key* const* lists, int k) {
  for (int i = 0; i < hits; ++i) {
    const Key offered = key_of(tile, tile.hits[i], numbers);
    Key* keys = lists[tile.hits[i] / kTileColumns];
    Key before = 0;
#pragma GCC unroll 4
    for (int rank = 0; rank < k; ++rank) {
      const Key held = keys[rank];
      keys[rank] = std::min(held, std::max(before, offered));
      before = held;
    }
  }
}

// The portable forms of the steps that follow the distances. A kernel may hide them with its own.
struct PortableSteps {
  static bool any_within(const std::int32_t* minima, std::int32_t limit) {
    return *std::min_element(minima, minima + kLanes) <= limit;
  }

  // The rank-th smallest of a row's minima, counted from 1.
  static std::int32_t ranked(const std::int32_t* minima, int rank) {
    std::int32_t answer = kNoDistance;
    for (int i = 0; i < kLanes; ++i) {
      int not_above = 0;
      for (int j = 0; j < kLanes; ++j) not_above += minima[j] <= minima[i];
      answer = std::min(answer, not_above >= rank ? minima[i] : kNoDistance);
    }
    return answer;
  }

  // Appends the indices in [first, last) of distances within the limit; returns the new end.
  static std::int32_t* collect(const std::int32_t* distances, int first, int last,
                               std::int32_t limit, std::int32_t* hits) {
    for (int i = first; i < last; ++i) {
      *hits = i;
      hits += distances[i] <= limit;
    }
    return hits;
  }
};

// Kernel::scan, given Steps::measure, which fills the tile's distances and minima.
template <class Steps>
int scan_with(const Row* rows, const Panel* panels, int panel_count, int keep, Tile& tile) {
  Steps::measure(rows, panels, panel_count, tile);
  std::int32_t limits[kTileRows];
  int live[kTileRows];
  int live_count = 0;
  for (int row = 0; row < kTileRows; ++row) {
    limits[row] = rows[row].limit;
    live[live_count] = row;
    live_count += Steps::any_within(tile.minima[row], limits[row]);
  }
  if (keep >= 1 && keep <= kLanes) {
    // The minima belong to different columns, so `keep` columns lie within the keep-th of them.
    for (int i = 0; i < live_count; ++i) {
      limits[live[i]] = std::min(limits[live[i]], Steps::ranked(tile.minima[live[i]], keep));
    }
  }
  std::int32_t* end = tile.hits;
  for (int i = 0; i < live_count; ++i) {
    const int first = live[i] * kTileColumns;
    end = Steps::collect(tile.distances, first, first + panel_count * kLanes, limits[live[i]], end);
  }
  return static_cast<int>(end - tile.hits);
}

}  // namespace cvpattern::search
