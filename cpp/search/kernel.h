// The integer kernel under every search: exact squared distances from a few descriptors (rows) to
// a few hundred packed ones (columns), with the threshold fused in.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "features/keypoint.h"

namespace cvpattern::search {

inline constexpr int kLanes = 16;  // columns in a panel
inline constexpr int kTileRows = 8;
inline constexpr int kTileColumns = 512;
inline constexpr std::int32_t kMaxDistance = kDescriptorSize * 255 * 255;
inline constexpr std::int32_t kNoDistance = std::numeric_limits<std::int32_t>::max();
inline constexpr std::int32_t kNoGroup = -1;

struct Row {
  const Descriptor* descriptor;
  std::int32_t group;  // columns of this group are never hits
  std::int32_t limit;  // nor are those at a squared distance above this; at most kMaxDistance
};

// Sixteen columns. A kernel chooses the layout of `bytes` and the meaning of `terms`, which it
// adds to each distance.
struct alignas(64) Panel {
  std::uint8_t bytes[kLanes * kDescriptorSize];
  std::int32_t terms[kLanes];
  std::int32_t groups[kLanes];
  std::int32_t peak;  // for a kernel that must bound its partial sums
};

// A term that puts an unused column beyond every limit.
inline constexpr std::int32_t kPaddingTerm = 1 << 30;

struct alignas(64) Tile {
  std::int32_t distances[kTileRows * kTileColumns];      // at row * kTileColumns + column
  std::int32_t minima[kTileRows][kLanes];                // over the columns that share a lane
  std::int32_t hits[kTileRows * kTileColumns + kLanes];  // ascending indices into `distances`
};

// A distance and the number of a feature, in that order of weight.
using Key = std::uint64_t;

inline Key make_key(std::int32_t distance, std::int32_t number) {
  return static_cast<Key>(distance) << 32 | static_cast<std::uint32_t>(number);
}

inline std::int32_t distance_of(Key key) { return static_cast<std::int32_t>(key >> 32); }
inline std::int32_t number_of(Key key) { return static_cast<std::int32_t>(key); }

inline constexpr Key kNoKey = static_cast<Key>(kNoDistance) << 32 | 0xFFFFFFFF;  // of number -1

// One instruction set's functions. All give the same hits.
struct Kernel {
  const char* name;
  // Fills a panel's bytes and terms from kLanes descriptors.
  void (*pack)(const Descriptor* const* columns, Panel& panel);
  // Compares kTileRows rows with the panels and returns the number of hits. With `keep` in
  // 1..kLanes it may leave out hits that are farther than a row's nearest `keep`.
  int (*scan)(const Row* rows, const Panel* panels, int panel_count, int keep, Tile& tile);
  // Inserts a tile's first `hits` into lists[row], each of which holds the k least keys in order.
  // numbers[column] completes a key.
  void (*insert)(const Tile& tile, int hits, const std::int32_t* numbers, Key* const* lists, int k);
};

// The kernels that this processor can run, fastest first.
std::vector<Kernel> supported_kernels();

// The fastest one, or the one that the environment variable CVPATTERN_SIMD names. Throws
// std::invalid_argument if that is not supported.
const Kernel& active_kernel();
// 512 or 256 if the active kernel needs AVX-512 or AVX2, so that other loops may use it too; or 0.
int x86_vector_bits();

}  // namespace cvpattern::search
