#pragma once

#include "harness/problem.hpp"

#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

namespace bench {

/// One way in which a contestant can run a problem: a target, a group size, a spelling.
struct Setting {
  std::string name;
  Launch launch;
  /// Copies the results to the operands, for a setting that works on memory of its own.
  std::function<void()> fetch = [] {};
  std::function<void()> send = [] {};  ///< The other way.
  std::function<void()> wait = [] {};  ///< For a launch that returns before its results are there.
};

struct Contestant {
  std::string name;
  /// Called in a process of the contestant's own, which may load libraries and set variables as it likes.
  std::function<std::vector<Setting>(const Problem&, Operands)> settings;
  /// Moves bytes or does arithmetic to measure the machine, and so has no results to check.
  bool is_limit = false;
  /// A folder of libraries that it needs in place of those that this program has loaded.
  std::string own_libraries = {};
};

/// Thrown by a contestant that is not installed or cannot be loaded.
struct Unavailable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace bench
