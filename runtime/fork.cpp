#include "fork.hpp"

#include <pthread.h>

namespace kiln::detail {
namespace {

/// Written only in a new child, which has one thread.
int depth = 0;

[[gnu::constructor]] void watch_for_fork() {
  pthread_atfork(nullptr, nullptr, [] { ++depth; });
}

}  // namespace

int fork_depth() { return depth; }

}  // namespace kiln::detail
