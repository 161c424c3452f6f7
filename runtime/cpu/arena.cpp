#include "cpu/arena.hpp"

#include "cpu/settings.hpp"
#include "fork.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/task_arena.h>

namespace kiln::detail {
namespace {

/// Without a set number of threads, launches share the caller's arena, and so compose with its own
/// parallelism.
tbb::task_arena* own_arena() {
  static tbb::task_arena* const arena = []() -> tbb::task_arena* {
    const auto threads = cpu_settings().threads;
    if (!threads) return nullptr;
    if (*threads > tbb::info::default_concurrency()) {
      // Were the pointer optimised away, a leak checker would report the object.
      [[gnu::used]] static const auto* const raised =
          new tbb::global_control(tbb::global_control::max_allowed_parallelism, *threads);
    }
    return new tbb::task_arena(*threads);
  }();
  return arena;
}

}  // namespace

int worker_count() {
  // oneTBB's threads do not survive a fork, and the program may have started them itself.
  if (fork_lost_threads()) return 1;
  const auto threads = cpu_settings().threads;
  return threads ? *threads : tbb::this_task_arena::max_concurrency();
}

bool enqueue(void (*task)(void*), void* argument) {
  // oneTBB would start a thread for a queued task even where the program has allowed none.
  if (tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism) == 1) return false;
  const auto run = [=] { task(argument); };
  if (tbb::task_arena* arena = own_arena()) {
    arena->enqueue(run);
  } else {
    tbb::this_task_arena::enqueue(run);
  }
  return true;
}

}  // namespace kiln::detail
