#pragma once

#include <kiln/error.hpp>

#include <atomic>
#include <memory>
#include <mutex>
#include <string>

namespace kiln::cuda {

/// Something that is made at most once, on first use, or else the reason why it could not be.
template <class T>
class Attempted {
 public:
  /// `make` gives a `unique_ptr<T>` or throws an Error, which every later call throws again.
  template <class Make>
  T& get(const Make& make) {
    // Every driver call comes through here, and call_once sets thread-local variables even when it is done.
    if (is_made_.load(std::memory_order_acquire)) return *value_;
    std::call_once(once_, [&] {
      try {
        value_ = make();
        is_made_.store(true, std::memory_order_release);
      } catch (const Error& error) {
        problem_ = error.what();
      }
    });
    if (!value_) throw Error(problem_);
    return *value_;
  }

 private:
  std::once_flag once_;
  std::atomic<bool> is_made_ = false;
  std::unique_ptr<T> value_;
  std::string problem_;
};

/// The message of the Error that `action` throws; empty if it throws none.
template <class Action>
std::string problem_with(const Action& action) try {
  action();
  return {};
} catch (const Error& error) {
  return error.what();
}

/// For destructors, which may run after the driver has shut down, failed for good, or been forked from.
template <class Action>
void ignoring_errors(const Action& action) noexcept {
  problem_with(action);
}

}  // namespace kiln::cuda
