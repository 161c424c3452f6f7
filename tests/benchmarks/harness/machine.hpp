#pragma once

#include "harness/match.hpp"

#include <chrono>
#include <string>

namespace bench {

/// The processor's name, and how many of its cores this process may use.
std::string describe_machine();

/// Measures what share of all the cores goes to other programs, or to other guests of the host.
class OtherWork {
 public:
  OtherWork();
  [[nodiscard]] double share_since_construction() const;

 private:
  std::chrono::steady_clock::time_point start_;
  Seconds taken_at_start_;
};

}  // namespace bench
