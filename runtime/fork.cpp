#include "fork.hpp"

#include <pthread.h>
#include <sys/single_threaded.h>

#include <atomic>

namespace kiln::detail {
namespace {

/// Written only in a new child, which has one thread.
int depth = 0;
bool lost_threads = false;

std::atomic<bool> forked_with_threads = false;

[[gnu::constructor]] void watch_for_fork() {
  const auto before = [] {
    if (__libc_single_threaded == 0) forked_with_threads = true;
  };
  const auto in_child = [] {
    ++depth;
    lost_threads = forked_with_threads;
  };
  pthread_atfork(before, nullptr, in_child);
}

}  // namespace

int fork_depth() { return depth; }

bool fork_lost_threads() { return lost_threads; }

}  // namespace kiln::detail
