#pragma once

#include "clock.hpp"

#include <cstdint>

namespace kiln::detail {

/// Pieces of work that may run in any order, on any threads.
struct Job {
  void (*run)(const void* context, std::int64_t piece);
  const void* context;
  const void* data;  ///< What `run` reaches through the context. A helper fetches the start of both at once.
  std::int64_t first, end;
  Nanoseconds expected;  ///< On one thread.
};

/// Runs each piece once, on the caller and on oneTBB's threads. Returns the time that the caller spent on
/// one, on average.
Nanoseconds run_in_parallel(const Job& job);

}  // namespace kiln::detail
