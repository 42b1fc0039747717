// AVX2's product of bytes saturates, so the even and the odd bytes are multiplied as 16-bit values.
#include "common/compiler.h"

#if defined(CVPATTERN_X86_64)

#include <immintrin.h>

#include <array>

#include "search/kernel_parts.h"

#define AVX2 CVPATTERN_TARGET("avx2,popcnt")

namespace cvpattern::search {
namespace {

constexpr int kWidth = 8;  // columns in a vector

// For each 8-bit mask, the positions of its set bits, one in a byte.
constexpr auto kSetBits = [] {
  std::array<std::uint64_t, 256> table{};
  for (int mask = 0; mask < 256; ++mask) {
    for (int bit = kWidth - 1; bit >= 0; --bit) {
      if (mask >> bit & 1) table[mask] = table[mask] << 8 | bit;
    }
  }
  return table;
}();

AVX2 inline __m256i load(const void* from) {
  return _mm256_loadu_si256(static_cast<const __m256i*>(from));
}

AVX2 inline void store(void* to, __m256i values) {
  _mm256_storeu_si256(static_cast<__m256i*>(to), values);
}

AVX2 inline __m256i even_bytes(__m256i bytes) {
  return _mm256_and_si256(bytes, _mm256_set1_epi16(0xff));
}

AVX2 inline __m256i odd_bytes(__m256i bytes) { return _mm256_srli_epi16(bytes, 8); }

// One bit for each of eight values that is at most the limit.
AVX2 inline int within(const std::int32_t* values, std::int32_t limit) {
  const __m256i below = _mm256_cmpgt_epi32(_mm256_set1_epi32(limit + 1), load(values));
  return _mm256_movemask_ps(_mm256_castsi256_ps(below));
}

struct alignas(32) WidenedRow {
  std::int32_t even[kWords], odd[kWords];
  std::int32_t norm, group;
};

constexpr int kRowsAtOnce = 4;

// Four rows, from `first`, against one panel, in eight accumulators.
AVX2 inline void measure_panel(const WidenedRow* rows, int first, const Panel& panel, int column,
                               Tile& tile) {
  __m256i dots[kRowsAtOnce][2] = {};
#pragma GCC unroll 1
  for (int word = 0; word < kWords; ++word) {
    const __m256i left = load(panel.bytes + 64 * word), right = load(panel.bytes + 64 * word + 32);
    const __m256i even[2] = {even_bytes(left), even_bytes(right)};
    const __m256i odd[2] = {odd_bytes(left), odd_bytes(right)};
#pragma GCC unroll 4
    for (int row = 0; row < kRowsAtOnce; ++row) {
      const __m256i row_even = _mm256_set1_epi32(rows[first + row].even[word]);
      const __m256i row_odd = _mm256_set1_epi32(rows[first + row].odd[word]);
      for (int half = 0; half < 2; ++half) {
        __m256i& dot = dots[row][half];
        dot = _mm256_add_epi32(dot, _mm256_madd_epi16(even[half], row_even));
        dot = _mm256_add_epi32(dot, _mm256_madd_epi16(odd[half], row_odd));
#if defined(CVPATTERN_GNU_EXTENSIONS)
        asm("" : "+x"(dot));  // keeps the compiler from reordering the sums and spilling them
#endif
      }
    }
  }
#pragma GCC unroll 4
  for (int row = first; row < first + kRowsAtOnce; ++row) {
#pragma GCC unroll 2
    for (int lane = 0; lane < kLanes; lane += kWidth) {
      const __m256i dot = dots[row - first][lane / kWidth];
      const __m256i terms =
          _mm256_add_epi32(load(panel.terms + lane), _mm256_set1_epi32(rows[row].norm));
      const __m256i barred =
          _mm256_cmpeq_epi32(load(panel.groups + lane), _mm256_set1_epi32(rows[row].group));
      const __m256i distance = _mm256_or_si256(_mm256_sub_epi32(terms, _mm256_add_epi32(dot, dot)),
                                               _mm256_srli_epi32(barred, 1));
      store(tile.distances + row * kTileColumns + column + lane, distance);
      store(tile.minima[row] + lane, _mm256_min_epi32(load(tile.minima[row] + lane), distance));
    }
  }
}

struct Avx2 : PortableSteps {
  AVX2 static void measure(const Row* rows, const Panel* panels, int panel_count, Tile& tile) {
    WidenedRow widened[kTileRows];
    for (int row = 0; row < kTileRows; ++row) {
      for (int word = 0; word < kWords; word += kWidth) {
        const __m256i bytes = load(rows[row].descriptor->data() + 4 * word);
        store(widened[row].even + word, even_bytes(bytes));
        store(widened[row].odd + word, odd_bytes(bytes));
      }
      widened[row].norm = squared_norm(*rows[row].descriptor);
      widened[row].group = rows[row].group;
      std::fill_n(tile.minima[row], kLanes, kNoDistance);
    }
    for (int p = 0; p < panel_count; ++p) {
      for (int row = 0; row < kTileRows; row += kRowsAtOnce) {
        measure_panel(widened, row, panels[p], p * kLanes, tile);
      }
    }
  }

  AVX2 static bool any_within(const std::int32_t* minima, std::int32_t limit) {
    return (within(minima, limit) | within(minima + kWidth, limit)) != 0;
  }

  AVX2 static std::int32_t* collect(const std::int32_t* distances, int first, int last,
                                    std::int32_t limit, std::int32_t* hits) {
    for (int i = first; i < last; i += kWidth) {
      const int mask = within(distances + i, limit);
      const __m256i lanes = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(kSetBits[mask]));
      store(hits, _mm256_add_epi32(lanes, _mm256_set1_epi32(i)));
      hits += _mm_popcnt_u32(mask);
    }
    return hits;
  }
};

AVX2 CVPATTERN_FLATTEN void pack(const Descriptor* const* columns, Panel& panel) {
  interleave(columns, panel);
}

AVX2 CVPATTERN_FLATTEN int scan(const Row* rows, const Panel* panels, int panel_count, int keep,
                                Tile& tile) {
  return scan_with<Avx2>(rows, panels, panel_count, keep, tile);
}

}  // namespace

const Kernel kAvx2Kernel{"avx2", pack, scan, insert_portably};

}  // namespace cvpattern::search

#endif
