#pragma once

#include "harness/match.hpp"

#include <sys/types.h>

#include <array>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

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
  using Body = std::function<void(const EndTurn&)>;

  /// Runs `body` in the child until it first ends a turn, throws or crashes.
  explicit Player(const Body& body);
  Player(const Player&) = delete;
  Player& operator=(const Player&) = delete;
  ~Player();

  /// Does nothing once the child has ended.
  void take_turn();
  [[nodiscard]] const Report& report() const { return *report_; }

  /// For a body: starts this program afresh in the child, with other libraries. It must then call `resume`.
  [[noreturn]] static void restart(std::vector<std::string> command, const std::string& libraries);
  [[nodiscard]] static bool has_restarted();
  [[noreturn]] static void resume(const Body& body);

 private:
  void await_child();

  Report* report_;  ///< Shared with the child.
  pid_t child_;     ///< 0 once it has ended.
};

}  // namespace bench
