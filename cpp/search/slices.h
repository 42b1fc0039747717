#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>

#include "common/execution.h"

namespace cvpattern::search {

// Cuts [0, count) into equal slices of at most `longest`, as many for each thread, and calls
// task(first, size, serial) on each. A slice may run for seconds: it calls serial.poll(), which
// ends it once the whole call is interrupted.
template <class Task>
void for_slices(std::size_t count, std::size_t longest, const Execution& execution, Task&& task) {
  constexpr std::size_t kShortest = 256;  // less is not worth a thread
  const std::size_t threads = std::clamp<std::size_t>(count / kShortest, 1, execution.threads);
  const std::size_t slices = (count + longest * threads - 1) / (longest * threads) * threads;
  struct Abandoned {};
  std::atomic<bool> failed{false};
  parallel_for(slices, execution, [&](std::size_t slice, int worker) {
    const Execution serial{1, [&] {
                             if (worker == 0) execution.poll();  // the calling thread
                             if (failed) throw Abandoned{};
                           }};
    const std::size_t first = count * slice / slices;
    try {
      task(first, count * (slice + 1) / slices - first, serial);
    } catch (const Abandoned&) {
      return;
    } catch (...) {
      failed = true;
      throw;
    }
  });
}

}  // namespace cvpattern::search
