// What GCC and Clang spell in one way and MSVC in another.
#pragma once

#include <cstdint>

#if defined(_WIN32)
#include <intrin.h>
#endif

#if defined(__x86_64__) || defined(_M_X64)
#define CVPATTERN_X86_64
#endif

// CVPATTERN_TARGET lets one function use further instructions, which MSVC always allows.
// CVPATTERN_FLATTEN inlines all that a function calls.
#if defined(__GNUC__) || defined(__clang__)
#define CVPATTERN_GNU_EXTENSIONS
#define CVPATTERN_TARGET(instructions) __attribute__((target(instructions)))
#define CVPATTERN_FLATTEN __attribute__((flatten))
#else
#define CVPATTERN_TARGET(instructions)
#define CVPATTERN_FLATTEN
#endif

namespace cvpattern {

// A hint that the cache line at `address` will soon be read.
inline void prefetch_line([[maybe_unused]] const void* address) {
#if defined(CVPATTERN_GNU_EXTENSIONS)
  __builtin_prefetch(address);
#elif defined(CVPATTERN_X86_64)
  _mm_prefetch(static_cast<const char*>(address), _MM_HINT_T0);
#endif
}

// The position of the lowest set bit. `bits` is not 0.
inline int lowest_bit(std::uint64_t bits) {
#if defined(_WIN32)
  unsigned long position = 0;
  _BitScanForward64(&position, bits);
  return static_cast<int>(position);
#else
  return __builtin_ctzll(bits);
#endif
}

}  // namespace cvpattern
