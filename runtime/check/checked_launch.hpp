#pragma once

#include <kiln/detail/call.hpp>

#include <exception>
#include <memory>
#include <mutex>

namespace kiln::detail {

class CheckedGroups;

/// Runs a whole launch under KILN_CHECK, on the calling thread.
void run_checked(const Call& call);

/// A launch under KILN_CHECK that a scheduler runs in pieces. Any thread may run one, and they take turns.
class CheckedLaunch {
 public:
  explicit CheckedLaunch(const Call& call);
  ~CheckedLaunch();

  /// Runs a flat range of items or groups, unless the launch has failed.
  void run(std::int64_t start, std::int64_t end);
  /// Throws the failure, or else writes the result of each reduction. Then starts afresh.
  void finish();

 private:
  Call call_;
  std::mutex mutex_;
  std::unique_ptr<CheckedGroups> groups_;
  std::exception_ptr failure_;
};

}  // namespace kiln::detail
