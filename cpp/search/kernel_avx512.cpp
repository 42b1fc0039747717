// VPDPBUSD multiplies unsigned by signed bytes, so a row r is shifted by 128. For a column c,
//   |r - c|^2 = |r|^2 + (|c|^2 - 256 sum(c)) - 2 c.(r - 128),
// and the bracket is the column's term.

// GCC 12 warns of the deliberately undefined vectors inside its own intrinsics.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

#include "common/compiler.h"

#if defined(CVPATTERN_X86_64)

#include <immintrin.h>

#include "search/kernel_parts.h"

#define AVX512 CVPATTERN_TARGET("avx512f,avx512bw,avx512vnni,popcnt")

namespace cvpattern::search {
namespace {

AVX512 inline __m512i lane_numbers() {
  return _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
}

AVX512 inline __m512i shifted(__m512i bytes) {
  return _mm512_xor_si512(bytes, _mm512_set1_epi8(-128));
}

// The intrinsic would do, but GCC copies its accumulator at every step of a loop.
AVX512 inline void add_products(__m512i& sums, __m512i unsigned_bytes, __m512i signed_bytes) {
#if defined(CVPATTERN_GNU_EXTENSIONS)
  asm("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(unsigned_bytes), "v"(signed_bytes));
#else
  sums = _mm512_dpbusd_epi32(sums, unsigned_bytes, signed_bytes);
#endif
}

// Four perfect shuffles transpose 16 x 16 words.
AVX512 inline void transpose(__m512i (&words)[kLanes]) {
  const __m512i low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
  const __m512i high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
#pragma GCC unroll 4
  for (int round = 0; round < 4; ++round) {
    __m512i next[kLanes];
    for (int i = 0; i < kLanes / 2; ++i) {
      next[2 * i] = _mm512_permutex2var_epi32(words[i], low, words[i + kLanes / 2]);
      next[2 * i + 1] = _mm512_permutex2var_epi32(words[i], high, words[i + kLanes / 2]);
    }
    for (int i = 0; i < kLanes; ++i) words[i] = next[i];
  }
}

AVX512 void pack(const Descriptor* const* columns, Panel& panel) {
  __m512i products = _mm512_setzero_si512(), sums = _mm512_setzero_si512();
  for (int half = 0; half < 2; ++half) {
    __m512i words[kLanes];
    for (int i = 0; i < kLanes; ++i) words[i] = _mm512_loadu_si512(columns[i]->data() + 64 * half);
    transpose(words);
    for (int i = 0; i < kLanes; ++i) {
      _mm512_store_si512(panel.bytes + 64 * (half * kLanes + i), words[i]);
      add_products(products, words[i], shifted(words[i]));
      add_products(sums, words[i], _mm512_set1_epi8(-128));
    }
  }
  _mm512_store_si512(panel.terms, _mm512_add_epi32(products, sums));
}

struct alignas(64) ShiftedRows {
  std::int32_t words[kTileRows][kWords];
  std::int32_t norms[kTileRows];
};

// All rows against kCount panels, in 8 * kCount accumulators.
template <int kCount>
AVX512 inline void measure_panels(const Row* rows, const ShiftedRows& prepared, const Panel* panels,
                                  std::int32_t* distances, __m512i (&minima)[kTileRows]) {
  __m512i dots[kTileRows][kCount] = {};
#pragma GCC unroll 2
  for (int word = 0; word < kWords; ++word) {
    __m512i columns[kCount];
    for (int p = 0; p < kCount; ++p) columns[p] = _mm512_load_si512(panels[p].bytes + 64 * word);
#pragma GCC unroll 8
    for (int row = 0; row < kTileRows; ++row) {
      const __m512i repeated = _mm512_set1_epi32(prepared.words[row][word]);
      for (int p = 0; p < kCount; ++p) add_products(dots[row][p], columns[p], repeated);
    }
  }
#pragma GCC unroll 8
  for (int row = 0; row < kTileRows; ++row) {
#pragma GCC unroll 2
    for (int p = 0; p < kCount; ++p) {
      const __mmask16 allowed = _mm512_cmpneq_epi32_mask(_mm512_load_si512(panels[p].groups),
                                                         _mm512_set1_epi32(rows[row].group));
      const __m512i terms = _mm512_add_epi32(_mm512_load_si512(panels[p].terms),
                                             _mm512_set1_epi32(prepared.norms[row]));
      const __m512i distance = _mm512_mask_sub_epi32(_mm512_set1_epi32(kNoDistance), allowed, terms,
                                                     _mm512_add_epi32(dots[row][p], dots[row][p]));
      _mm512_store_si512(distances + row * kTileColumns + p * kLanes, distance);
      minima[row] = _mm512_min_epi32(minima[row], distance);
    }
  }
}

struct Avx512 {
  AVX512 static void measure(const Row* rows, const Panel* panels, int panel_count, Tile& tile) {
    ShiftedRows prepared;
    __m512i minima[kTileRows];
#pragma GCC unroll 8
    for (int row = 0; row < kTileRows; ++row) {
      __m512i products = _mm512_setzero_si512(), sums = _mm512_setzero_si512();
      for (int half = 0; half < 2; ++half) {
        const __m512i bytes = _mm512_loadu_si512(rows[row].descriptor->data() + 64 * half);
        _mm512_store_si512(prepared.words[row] + kLanes * half, shifted(bytes));
        add_products(products, bytes, shifted(bytes));
        add_products(sums, bytes, _mm512_set1_epi8(-128));
      }
      prepared.norms[row] = _mm512_reduce_add_epi32(_mm512_sub_epi32(products, sums));
      minima[row] = _mm512_set1_epi32(kNoDistance);
    }
    int p = 0;
    for (; p + 2 <= panel_count; p += 2) {
      measure_panels<2>(rows, prepared, panels + p, tile.distances + p * kLanes, minima);
    }
    if (p < panel_count) {
      measure_panels<1>(rows, prepared, panels + p, tile.distances + p * kLanes, minima);
    }
#pragma GCC unroll 8
    for (int row = 0; row < kTileRows; ++row) _mm512_store_si512(tile.minima[row], minima[row]);
  }

  AVX512 static bool any_within(const std::int32_t* minima, std::int32_t limit) {
    return _mm512_cmple_epi32_mask(_mm512_load_si512(minima), _mm512_set1_epi32(limit)) != 0;
  }

  AVX512 static std::int32_t ranked(const std::int32_t* minima, int rank) {
    const __m512i values = _mm512_load_si512(minima);
    if (rank == 1) return _mm512_reduce_min_epi32(values);
    __m512i above = _mm512_setzero_si512();  // how many of the others exceed each value
    for (int i = 0; i < kLanes; ++i) {
      const __m512i gap = _mm512_sub_epi32(values, _mm512_set1_epi32(minima[i]));
      above = _mm512_add_epi32(above, _mm512_srli_epi32(gap, 31));
    }
    const __mmask16 enough = _mm512_cmple_epi32_mask(above, _mm512_set1_epi32(kLanes - rank));
    return _mm512_mask_reduce_min_epi32(enough, values);
  }

  AVX512 static std::int32_t* collect(const std::int32_t* distances, int first, int last,
                                      std::int32_t limit, std::int32_t* hits) {
    __m512i indices = _mm512_add_epi32(lane_numbers(), _mm512_set1_epi32(first));
    for (int i = first; i < last; i += kLanes) {
      const __mmask16 within =
          _mm512_cmple_epi32_mask(_mm512_load_si512(distances + i), _mm512_set1_epi32(limit));
      _mm512_storeu_si512(hits, _mm512_maskz_compress_epi32(within, indices));
      hits += _mm_popcnt_u32(within);
      indices = _mm512_add_epi32(indices, _mm512_set1_epi32(kLanes));
    }
    return hits;
  }
};

AVX512 CVPATTERN_FLATTEN int scan(const Row* rows, const Panel* panels, int panel_count, int keep,
                                  Tile& tile) {
  return scan_with<Avx512>(rows, panels, panel_count, keep, tile);
}

// A list of up to 16 keys stays in two registers for all the hits of its row.
AVX512 void insert(const Tile& tile, int hits, const std::int32_t* numbers, Key* const* lists,
                   int k) {
  if (k == 1 || k > kLanes) return insert_portably(tile, hits, numbers, lists, k);
  const auto low_used = static_cast<__mmask8>((1 << k) - 1);
  const auto high_used = static_cast<__mmask8>(((1 << k) - 1) >> 8);
  for (int i = 0; i < hits;) {
    const int row = tile.hits[i] / kTileColumns;
    Key* const low_keys = lists[row];
    Key* const high_keys = low_keys + std::min(k, 8);
    __m512i low = _mm512_maskz_loadu_epi64(low_used, low_keys);
    __m512i high = _mm512_maskz_loadu_epi64(high_used, high_keys);
    for (; i < hits && tile.hits[i] < (row + 1) * kTileColumns; ++i) {
      const __m512i offered = _mm512_set1_epi64(key_of(tile, tile.hits[i], numbers));
      high = _mm512_min_epu64(high, _mm512_max_epu64(_mm512_alignr_epi64(high, low, 7), offered));
      const __m512i before = _mm512_alignr_epi64(low, _mm512_setzero_si512(), 7);
      low = _mm512_min_epu64(low, _mm512_max_epu64(before, offered));
    }
    _mm512_mask_storeu_epi64(low_keys, low_used, low);
    _mm512_mask_storeu_epi64(high_keys, high_used, high);
  }
}

}  // namespace

const Kernel kAvx512Kernel{"avx512", pack, scan, insert};

}  // namespace cvpattern::search

#endif
