#pragma once

#include "harness/contestant.hpp"

#include <chrono>
#include <span>
#include <string>
#include <vector>

namespace bench {

using Seconds = std::chrono::duration<double>;

enum class Status { failed, skipped, timed };

struct Result {
  std::string contestant;
  Status status;
  /// The fastest setting, or why there is no time.
  std::string detail;
  Seconds time;
};

/// Checks each contestant against scalar code, then times them in turns, each for about `duration` in all.
/// The calling process must never have started a thread, since each contestant is a fork of it.
/// One with libraries of its own is instead this program started afresh, with `command` and then its name.
std::vector<Result> play(const Problem& problem, std::span<const Contestant> contestants, Seconds duration,
                         const std::vector<std::string>& command = {});

/// What the program that was started afresh must call, once it has made the same problem.
[[noreturn]] void rejoin(const Problem& problem, const Contestant& contestant, Seconds duration);

}  // namespace bench
