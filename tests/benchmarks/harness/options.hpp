#pragma once

#include "harness/contestants.hpp"
#include "harness/match.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bench {

/// Passes the names that contain any of its parts, or every name if it has none.
struct Filter {
  std::vector<std::string> parts;

  [[nodiscard]] bool passes(std::string_view name) const;
};

struct Options {
  /// The words that these options came from.
  std::vector<std::string> command;
  Filter workloads, sizes, contestants;
  std::string chart;
  Seconds duration{0.14};
  InstructionSet instruction_set = InstructionSet::native;
};

/// Gives nothing if it has printed the help instead. Throws if the command line is wrong.
std::optional<Options> parse_options(int count, char** words);

}  // namespace bench
