#include "search/kernel.h"

#include <cstdlib>
#include <stdexcept>
#include <string>

#include "common/compiler.h"
#include "search/kernel_parts.h"

namespace cvpattern::search {
namespace {

#if defined(CVPATTERN_X86_64)

struct Instructions {
  bool avx2, avx512;  // the latter with BW and VNNI
};

#if defined(_WIN32)
// The processor must have them, and the system must save their registers (Intel's manual, vol. 1,
// sections 14.3 and 15.2).
CVPATTERN_TARGET("xsave") Instructions usable_instructions() {
  const auto has = [](std::uint64_t bits, std::uint64_t wanted) {
    return (bits & wanted) == wanted;
  };
  constexpr unsigned kOsXsave = 1U << 27, kAvx = 1U << 28;                        // leaf 1, ECX
  constexpr unsigned kAvx2 = 1U << 5, kAvx512F = 1U << 16, kAvx512Bw = 1U << 30;  // leaf 7, EBX
  constexpr unsigned kVnni = 1U << 11;                                            // leaf 7, ECX
  constexpr unsigned kYmmState = 0x06, kZmmState = 0xe6;                          // XCR0
  int highest[4], basic[4], extended[4];
  __cpuidex(highest, 0, 0);
  __cpuidex(basic, 1, 0);
  if (highest[0] < 7 || !has(basic[2], kOsXsave | kAvx)) return {false, false};
  __cpuidex(extended, 7, 0);
  const std::uint64_t saved = _xgetbv(0);
  return {
      has(saved, kYmmState) && has(extended[1], kAvx2),
      has(saved, kZmmState) && has(extended[1], kAvx512F | kAvx512Bw) && has(extended[2], kVnni)};
}
#else
Instructions usable_instructions() {
  return {__builtin_cpu_supports("avx2") != 0,
          __builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512bw")};
}
#endif

#endif

Kernel choose_kernel() {
  const char* wanted = std::getenv("CVPATTERN_SIMD");
  std::string names;
  for (const Kernel& kernel : supported_kernels()) {
    if (wanted == nullptr || *wanted == '\0' || std::string(wanted) == kernel.name) return kernel;
    names += (names.empty() ? "" : ", ") + std::string(kernel.name);
  }
  throw std::invalid_argument("CVPATTERN_SIMD must be one of " + names + " on this processor");
}

}  // namespace

std::vector<Kernel> supported_kernels() {
  std::vector<Kernel> kernels;
#if defined(CVPATTERN_X86_64)
  const Instructions usable = usable_instructions();
  if (usable.avx512) kernels.push_back(kAvx512Kernel);
  if (usable.avx2) kernels.push_back(kAvx2Kernel);
#elif defined(__aarch64__)
  kernels.push_back(kNeonKernel);
#endif
  kernels.push_back(kPlainKernel);
  return kernels;
}

const Kernel& active_kernel() {
  static const Kernel kernel = choose_kernel();
  return kernel;
}

int x86_vector_bits() {
  const std::string name = active_kernel().name;
  return name == "avx512" ? 512 : name == "avx2" ? 256 : 0;
}

}  // namespace cvpattern::search
