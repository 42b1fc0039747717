#include "search/kernel.h"

#include <cstdlib>
#include <stdexcept>
#include <string>

#include "search/kernel_parts.h"

namespace cvpattern::search {
namespace {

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
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512bw")) {
    kernels.push_back(kAvx512Kernel);
  }
  if (__builtin_cpu_supports("avx2")) kernels.push_back(kAvx2Kernel);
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

}  // namespace cvpattern::search
