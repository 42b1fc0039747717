// Uses UDOT where the compiler's target has it, as on Apple processors, and widening products on
// the ARMv8 baseline.
#if defined(__aarch64__)

#include <arm_neon.h>

#include "search/kernel_parts.h"

namespace cvpattern::search {
namespace {

constexpr int kWidth = 4;  // columns in a vector
constexpr int kVectors = kLanes / kWidth;

// Running dot products of four columns with one row.
#if defined(__ARM_FEATURE_DOTPROD)
constexpr int kRowsAtOnce = 4;
struct Dots {
  uint32x4_t sums = vdupq_n_u32(0);
  void add(uint8x16_t a, uint8x16_t b) { sums = vdotq_u32(sums, a, b); }
  int32x4_t total() const { return vreinterpretq_s32_u32(sums); }
};
#else
constexpr int kRowsAtOnce = 2;
struct Dots {
  uint32x4_t low = vdupq_n_u32(0), high = vdupq_n_u32(0);
  void add(uint8x16_t a, uint8x16_t b) {
    low = vpadalq_u16(low, vmull_u8(vget_low_u8(a), vget_low_u8(b)));
    high = vpadalq_u16(high, vmull_high_u8(a, b));
  }
  int32x4_t total() const { return vreinterpretq_s32_u32(vpaddq_u32(low, high)); }
};
#endif

// kRowsAtOnce rows, from `first`, against one panel.
void measure_panel(const Row* rows, const std::int32_t* norms, int first, const Panel& panel,
                   int column, Tile& tile) {
  Dots dots[kRowsAtOnce][kVectors];
  for (int word = 0; word < kWords; ++word) {
    uint8x16_t columns[kVectors];
    for (int v = 0; v < kVectors; ++v) columns[v] = vld1q_u8(panel.bytes + 64 * word + 16 * v);
#pragma GCC unroll 4
    for (int row = 0; row < kRowsAtOnce; ++row) {
      std::uint32_t bytes;
      std::memcpy(&bytes, rows[first + row].descriptor->data() + 4 * word, 4);
      const uint8x16_t repeated = vreinterpretq_u8_u32(vdupq_n_u32(bytes));
      for (int v = 0; v < kVectors; ++v) dots[row][v].add(columns[v], repeated);
    }
  }
#pragma GCC unroll 4
  for (int row = first; row < first + kRowsAtOnce; ++row) {
#pragma GCC unroll 4
    for (int lane = 0; lane < kLanes; lane += kWidth) {
      const int32x4_t terms = vaddq_s32(vld1q_s32(panel.terms + lane), vdupq_n_s32(norms[row]));
      const int32x4_t dot = dots[row - first][lane / kWidth].total();
      const uint32x4_t barred =
          vceqq_s32(vld1q_s32(panel.groups + lane), vdupq_n_s32(rows[row].group));
      const int32x4_t distance =
          vbslq_s32(barred, vdupq_n_s32(kNoDistance), vsubq_s32(terms, vaddq_s32(dot, dot)));
      vst1q_s32(tile.distances + row * kTileColumns + column + lane, distance);
      vst1q_s32(tile.minima[row] + lane, vminq_s32(vld1q_s32(tile.minima[row] + lane), distance));
    }
  }
}

struct Neon : PortableSteps {
  static void measure(const Row* rows, const Panel* panels, int panel_count, Tile& tile) {
    std::int32_t norms[kTileRows];
    for (int row = 0; row < kTileRows; ++row) {
      norms[row] = squared_norm(*rows[row].descriptor);
      std::fill_n(tile.minima[row], kLanes, kNoDistance);
    }
    for (int p = 0; p < panel_count; ++p) {
      for (int row = 0; row < kTileRows; row += kRowsAtOnce) {
        measure_panel(rows, norms, row, panels[p], p * kLanes, tile);
      }
    }
  }
};

}  // namespace

const Kernel kNeonKernel{"neon", interleave, scan_with<Neon>, insert_portably};

}  // namespace cvpattern::search

#endif
