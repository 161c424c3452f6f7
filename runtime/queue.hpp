#pragma once

#include <kiln/detail/call.hpp>

struct CUstream_st;

namespace kiln::detail {

/// A device's side of a Stream. Thread-safe. Its destructor waits for what was submitted.
class Queue {
 public:
  Queue() = default;
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  virtual ~Queue() = default;

  /// Throws if the launch is refused. A failure while it runs is kept for `wait`.
  virtual void submit(const Call& call) = 0;
  virtual void wait() = 0;
  [[nodiscard]] virtual CUstream_st* native_handle() const { return nullptr; }
};

}  // namespace kiln::detail
