#include "common/execution.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace cvpattern {

void parallel_for(std::size_t count, const Execution& execution,
                  const std::function<void(std::size_t, int)>& task) {
  std::atomic<std::size_t> next{0};
  std::mutex mutex;
  std::exception_ptr failure;
  const auto fail = [&] {
    next = count;
    const std::lock_guard lock(mutex);
    if (!failure) failure = std::current_exception();
  };
  const auto work = [&](int worker) {
    try {
      for (std::size_t index = next++; index < count; index = next++) {
        if (worker == 0) execution.poll();
        task(index, worker);
      }
    } catch (...) {
      fail();
    }
  };

  const auto workers = static_cast<int>(std::min<std::size_t>(execution.threads, count));
  std::vector<std::thread> threads;
  try {
    for (int worker = 1; worker < workers; ++worker) threads.emplace_back(work, worker);
  } catch (...) {
    fail();
  }
  work(0);
  for (std::thread& thread : threads) thread.join();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace cvpattern
