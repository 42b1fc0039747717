// Parallel loops whose tasks may run for seconds, and so must be interruptible from within.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <exception>

#include "common/execution.h"

namespace cvpattern::search {

// Calls task(index, serial) for each index below `count`. A task calls serial.poll(), which ends
// it once the whole call is interrupted or another task has failed.
template <class Task>
void for_long_tasks(std::size_t count, const Execution& execution, Task&& task) {
  struct Abandoned : std::exception {};
  std::atomic<bool> failed{false};
  parallel_for(count, execution, [&](std::size_t index, int worker) {
    const Execution serial{1, [&] {
                             if (worker == 0) execution.poll();  // the calling thread
                             if (failed) throw Abandoned{};
                           }};
    try {
      task(index, serial);
    } catch (const Abandoned&) {
      return;
    } catch (...) {
      failed = true;
      throw;
    }
  });
}

// Cuts [0, count) into equal slices of at most `longest`, as many for each thread, and calls
// task(first, size, serial) on each.
template <class Task>
void for_slices(std::size_t count, std::size_t longest, const Execution& execution, Task&& task) {
  constexpr std::size_t kShortest = 256;  // less is not worth a thread
  const std::size_t threads = std::clamp<std::size_t>(count / kShortest, 1, execution.threads);
  const std::size_t slices = (count + longest * threads - 1) / (longest * threads) * threads;
  for_long_tasks(slices, execution, [&](std::size_t slice, const Execution& serial) {
    const std::size_t first = count * slice / slices;
    task(first, count * (slice + 1) / slices - first, serial);
  });
}

}  // namespace cvpattern::search
