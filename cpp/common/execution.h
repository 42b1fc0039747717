#pragma once

#include <cstddef>
#include <functional>

namespace cvpattern {

// How a long call runs. Neither field may change its result.
struct Execution {
  int threads = 1;
  // Throws to abandon the call. Only ever invoked on the calling thread.
  std::function<void()> interrupt;

  // Serial loops call this every few milliseconds of work. Not for use inside parallel_for.
  void poll() const {
    if (interrupt) interrupt();
  }
};

// Calls task(index, worker) once for each index in [0, count), with worker in [0, threads) for
// per-thread scratch space. Threads are joined before it returns, so it is safe around fork.
// It polls between tasks, which should each take well under a second. The first exception stops
// the remaining tasks and is rethrown.
void parallel_for(std::size_t count, const Execution& execution,
                  const std::function<void(std::size_t index, int worker)>& task);

}  // namespace cvpattern
