#pragma once

#include <ucontext.h>

#include <cstddef>
#include <exception>
#include <functional>
#include <span>
#include <vector>

namespace kiln::detail {

/// Several runs of one function on one thread, each on a stack of its own.
class Fibers {
 public:
  Fibers(std::size_t count, std::function<void()> body);
  Fibers(const Fibers&) = delete;
  Fibers& operator=(const Fibers&) = delete;
  ~Fibers();

  /// Runs a fiber until it pauses or ends; one that has ended starts again. True if it has paused.
  /// Throws what the function threw.
  bool resume(std::size_t index);
  /// Called by the fiber that is running.
  void pause();

 private:
  struct Fiber {
    ucontext_t context;
    bool is_paused;
  };

  static void start();
  [[nodiscard]] std::span<std::byte> stack_of(std::size_t index) const;

  std::function<void()> body_;
  std::vector<Fiber> fibers_;
  std::byte* stacks_;
  ucontext_t caller_{};
  std::span<const std::byte> caller_stack_;
  Fiber* running_ = nullptr;
  std::exception_ptr thrown_;
};

}  // namespace kiln::detail
