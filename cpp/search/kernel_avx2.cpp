// AVX2 multiplies bytes into 16 bits, which can overflow. So bytes are multiplied only where the
// Cauchy-Schwarz inequality shows that their sums fit, as nearly all of RootSIFT's do. Elsewhere
// the even and the odd bytes are multiplied as 16-bit values, which takes longer.
#include "common/compiler.h"

#if defined(CVPATTERN_X86_64)

#include <immintrin.h>

#include <array>
#include <numeric>

#include "search/kernel_parts.h"

#define AVX2 CVPATTERN_TARGET("avx2,popcnt")

namespace cvpattern::search {
namespace {

constexpr int kWidth = 8;  // columns in a vector
constexpr int kRowsAtOnce = 4;
constexpr int kCentre = 40;  // a usual value, taken off the rows' to make their products small
// The first two bytes of this many words share one 16-bit sum, and so do the last two. A peak is
// the greatest squared norm of such bytes.
constexpr int kRun = 4;
constexpr std::int64_t kMaxPeaks = 1 << 30;  // a row's times a panel's must be less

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

AVX2 inline std::int32_t greatest(__m256i values) {
  __m128i most = _mm_max_epi32(_mm256_castsi256_si128(values), _mm256_extracti128_si256(values, 1));
  most = _mm_max_epi32(most, _mm_shuffle_epi32(most, 0x4e));
  return _mm_cvtsi128_si32(_mm_max_epi32(most, _mm_shuffle_epi32(most, 0xb1)));
}

// A row less kCentre, as bytes if they fit and as 16-bit values.
struct alignas(32) CentredRow {
  std::int32_t bytes[kWords], even[kWords], odd[kWords];
  std::int32_t norm, group;
};

// Returns the row's peak, or kMaxPeaks if its values do not fit in bytes.
AVX2 inline std::int64_t centre(const Row& row, CentredRow& centred) {
  const __m256i shift = _mm256_set1_epi16(kCentre);
  const __m256i most = _mm256_set1_epi8(static_cast<char>(kCentre + INT8_MAX));
  __m256i peaks{}, excess{};
  for (int word = 0; word < kWords; word += kWidth) {
    const __m256i bytes = load(row.descriptor->data() + 4 * word);
    const __m256i even = _mm256_sub_epi16(even_bytes(bytes), shift);
    const __m256i odd = _mm256_sub_epi16(odd_bytes(bytes), shift);
    store(centred.bytes + word, _mm256_sub_epi8(bytes, _mm256_set1_epi8(kCentre)));
    store(centred.even + word, even);
    store(centred.odd + word, odd);
    // Each half of the vector is one run.
    const __m256i low = _mm256_unpacklo_epi16(even, odd), high = _mm256_unpackhi_epi16(even, odd);
    const __m256i two =
        _mm256_add_epi32(_mm256_madd_epi16(low, low), _mm256_madd_epi16(high, high));
    peaks = _mm256_max_epi32(peaks, _mm256_add_epi32(two, _mm256_shuffle_epi32(two, 0x4e)));
    excess = _mm256_or_si256(excess, _mm256_subs_epu8(bytes, most));
  }
  centred.norm = squared_norm(*row.descriptor);
  centred.group = row.group;
  return _mm256_testz_si256(excess, excess) != 0 ? greatest(peaks) : kMaxPeaks;
}

// Keeps the compiler from reordering a sum's terms, and so spilling them.
AVX2 inline void settle([[maybe_unused]] __m256i& sum) {
#if defined(CVPATTERN_GNU_EXTENSIONS)
  asm("" : "+x"(sum));
#endif
}

using Dots = __m256i[kRowsAtOnce][2];  // for each row and half of a panel

AVX2 inline void multiply_bytes(const CentredRow* rows, const Panel& panel, Dots& dots) {
#pragma GCC unroll 1
  for (int word = 0; word < kWords; word += kRun) {
    __m256i sums[kRowsAtOnce][2] = {};
#pragma GCC unroll 4
    for (int w = word; w < word + kRun; ++w) {
      const __m256i columns[2] = {load(panel.bytes + 64 * w), load(panel.bytes + 64 * w + 32)};
#pragma GCC unroll 4
      for (int row = 0; row < kRowsAtOnce; ++row) {
        const __m256i own = _mm256_set1_epi32(rows[row].bytes[w]);
        for (int half = 0; half < 2; ++half) {
          __m256i& sum = sums[row][half];
          sum = _mm256_add_epi16(sum, _mm256_maddubs_epi16(columns[half], own));
          settle(sum);
        }
      }
    }
#pragma GCC unroll 4
    for (int row = 0; row < kRowsAtOnce; ++row) {
      for (int half = 0; half < 2; ++half) {
        __m256i& dot = dots[row][half];
        dot = _mm256_add_epi32(dot, _mm256_madd_epi16(sums[row][half], _mm256_set1_epi16(1)));
      }
    }
  }
}

AVX2 inline void multiply_widened(const CentredRow* rows, const Panel& panel, Dots& dots) {
#pragma GCC unroll 1
  for (int word = 0; word < kWords; ++word) {
    const __m256i left = load(panel.bytes + 64 * word), right = load(panel.bytes + 64 * word + 32);
    const __m256i even[2] = {even_bytes(left), even_bytes(right)};
    const __m256i odd[2] = {odd_bytes(left), odd_bytes(right)};
#pragma GCC unroll 4
    for (int row = 0; row < kRowsAtOnce; ++row) {
      const __m256i row_even = _mm256_set1_epi32(rows[row].even[word]);
      const __m256i row_odd = _mm256_set1_epi32(rows[row].odd[word]);
      for (int half = 0; half < 2; ++half) {
        __m256i& dot = dots[row][half];
        dot = _mm256_add_epi32(dot, _mm256_madd_epi16(even[half], row_even));
        dot = _mm256_add_epi32(dot, _mm256_madd_epi16(odd[half], row_odd));
        settle(dot);
      }
    }
  }
}

// Four rows, from `first`, against one panel. `peak` is the greatest of theirs.
AVX2 inline void measure_panel(const CentredRow* rows, int first, std::int64_t peak,
                               const Panel& panel, int column, Tile& tile) {
  Dots dots = {};
  if (peak * panel.peak < kMaxPeaks) {
    multiply_bytes(rows + first, panel, dots);
  } else {
    multiply_widened(rows + first, panel, dots);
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
    CentredRow centred[kTileRows];
    std::int64_t peaks[kTileRows / kRowsAtOnce] = {};
    for (int row = 0; row < kTileRows; ++row) {
      std::int64_t& peak = peaks[row / kRowsAtOnce];
      peak = std::max(peak, centre(rows[row], centred[row]));
      std::fill_n(tile.minima[row], kLanes, kNoDistance);
    }
    for (int p = 0; p < panel_count; ++p) {
      for (int row = 0; row < kTileRows; row += kRowsAtOnce) {
        measure_panel(centred, row, peaks[row / kRowsAtOnce], panels[p], p * kLanes, tile);
      }
    }
  }

  AVX2 static bool any_within(const std::int32_t* minima, std::int32_t limit) {
    return (within(minima, limit) | within(minima + kWidth, limit)) != 0;
  }

  // It is the greatest of those that fewer than `rank` lie below.
  AVX2 static std::int32_t ranked(const std::int32_t* minima, int rank) {
    __m256i most{};
    for (int lane = 0; lane < kLanes; lane += kWidth) {
      const __m256i values = load(minima + lane);
      __m256i surplus = _mm256_set1_epi32(-rank);
      for (int i = 0; i < kLanes; ++i)
        surplus =
            _mm256_sub_epi32(surplus, _mm256_cmpgt_epi32(values, _mm256_set1_epi32(minima[i])));
      most = _mm256_max_epi32(most, _mm256_and_si256(values, _mm256_srai_epi32(surplus, 31)));
    }
    return greatest(most);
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
  for (int lane = 0; lane < kLanes; ++lane)
    panel.terms[lane] -=
        2 * kCentre * std::accumulate(columns[lane]->begin(), columns[lane]->end(), 0);
  __m256i peaks{};
  for (int word = 0; word < kWords; word += kRun) {
    for (int column = 0; column < kLanes; column += 4) {
      __m256i norms{};
      for (int w = word; w < word + kRun; ++w) {
        const void* bytes = panel.bytes + 4 * (kLanes * w + column);
        const __m256i wide =
            _mm256_cvtepu8_epi16(_mm_loadu_si128(static_cast<const __m128i*>(bytes)));
        norms = _mm256_add_epi32(norms, _mm256_madd_epi16(wide, wide));
      }
      peaks = _mm256_max_epi32(peaks, norms);
    }
  }
  panel.peak = greatest(peaks);
}

AVX2 CVPATTERN_FLATTEN int scan(const Row* rows, const Panel* panels, int panel_count, int keep,
                                Tile& tile) {
  return scan_with<Avx2>(rows, panels, panel_count, keep, tile);
}

}  // namespace

const Kernel kAvx2Kernel{"avx2", pack, scan, insert_portably};

}  // namespace cvpattern::search

#endif
