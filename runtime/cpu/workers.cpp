#include "cpu/workers.hpp"

#include "cpu/settings.hpp"
#include "fork.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <boost/container/small_vector.hpp>

#include <algorithm>
#include <atomic>

namespace kiln::detail {
namespace {

/// Without KILN_THREADS, launches share the caller's arena, and so compose with its own parallelism.
tbb::task_arena* own_arena() {
  static tbb::task_arena* const arena = []() -> tbb::task_arena* {
    const auto threads = cpu_settings().threads;
    if (!threads) return nullptr;
    if (*threads > tbb::info::default_concurrency()) {
      [[maybe_unused]] static const auto* const raised =
          new tbb::global_control(tbb::global_control::max_allowed_parallelism, *threads);
    }
    return new tbb::task_arena(*threads);
  }();
  return arena;
}

struct alignas(64) Share {
  std::int64_t next, end;
};

}  // namespace

int worker_count() {
  // oneTBB's threads do not survive a fork, so a child runs everything on the caller.
  if (fork_depth() != 0) return 1;
  const auto threads = cpu_settings().threads;
  return threads ? *threads : tbb::this_task_arena::max_concurrency();
}

void run_in_parallel(std::int64_t count, const std::function<void(std::int64_t)>& run) {
  const auto workers = static_cast<int>(std::min<std::int64_t>(worker_count(), count));
  if (workers <= 1) {
    for (std::int64_t index = 0; index < count; ++index) run(index);
    return;
  }
  // Each worker starts on a share of its own, which repeated launches find in its cache, and then helps
  // with the others'.
  boost::container::small_vector<Share, 64> shares(workers);
  for (int worker = 0; worker < workers; ++worker)
    shares[worker] = {count * worker / workers, count * (worker + 1) / workers};
  const auto work = [&](int worker) {
    for (int step = 0; step < workers; ++step) {
      Share& share = shares[(worker + step) % workers];
      const std::atomic_ref next(share.next);
      while (next.load(std::memory_order_relaxed) < share.end) {
        const std::int64_t index = next.fetch_add(1, std::memory_order_relaxed);
        if (index < share.end) run(index);
      }
    }
  };
  // Isolated, so that a caller that waits does not pick up tasks of its own outer loop.
  const auto spread = [&] {
    tbb::this_task_arena::isolate([&] { tbb::parallel_for(0, workers, work, tbb::static_partitioner()); });
  };
  if (tbb::task_arena* arena = own_arena()) {
    arena->execute(spread);
  } else {
    spread();
  }
}

}  // namespace kiln::detail
