#pragma once

#include <kiln/detail/call.hpp>

#include <boost/container/small_vector.hpp>

#include <atomic>
#include <cstdint>
#include <mutex>
#include <span>

namespace kiln::detail {

/// A word for each reduction of a kernel, in the order of its slots.
using Partials = boost::container::small_vector<std::uint64_t, 8>;

/// The identity of each of a kernel's reductions.
Partials fresh_partials(const KernelCode& code);

/// Gathers what the pieces of a launch on the host produce besides their stores. Thread-safe.
class Outcome {
 public:
  /// Says that the pieces will have the orders below `count`, which lets each be recorded without a lock.
  void expect(const KernelCode& code, std::int64_t count);
  /// `order` places the piece among the others, whichever of them finishes first.
  void record(std::int64_t order, const Partials& partials, const Failure& failure);
  [[nodiscard]] bool has_failed() const { return has_failed_.load(std::memory_order_relaxed); }
  /// Throws the failure, or else writes the result of each reduction. Then starts afresh.
  void finish(const Call& call);

 private:
  struct Piece {
    std::size_t reduction;
    std::int64_t order;
    std::uint64_t partial;
  };

  std::atomic<bool> has_failed_ = false;
  std::int64_t expected_ = 0;
  boost::container::small_vector<Piece, 512> pieces_;
  std::mutex mutex_;
  Failure failure_{};
};

}  // namespace kiln::detail
