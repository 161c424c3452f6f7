#pragma once

#include "harness/match.hpp"

#include <sys/types.h>

#include <array>
#include <functional>
#include <string_view>

namespace bench {

/// A child process that runs only during its turns. Between them it is stopped, with all of its threads,
/// so they may spin as they like without slowing anyone else.
class Player {
 public:
  struct Report {
    Status status;
    Seconds time;
    std::array<char, 1024> detail;
  };

  /// Reports, and returns when the next turn begins.
  using EndTurn = std::function<void(std::string_view detail, Seconds time)>;

  /// Runs `body` in the child until it first ends a turn, throws or crashes.
  explicit Player(const std::function<void(const EndTurn&)>& body);
  Player(const Player&) = delete;
  Player& operator=(const Player&) = delete;
  ~Player();

  /// Does nothing once the child has ended.
  void take_turn();
  [[nodiscard]] const Report& report() const { return *report_; }

 private:
  [[noreturn]] void run_child(const std::function<void(const EndTurn&)>& body);
  void await_child();
  void write_report(Status status, std::string_view detail, Seconds time = {});

  Report* report_;  ///< Shared with the child.
  pid_t child_;     ///< 0 once it has ended.
};

}  // namespace bench
