#pragma once

#include "clock.hpp"
#include "rank.hpp"
#include "trace/shared_file.hpp"
#include "trace/trace.hpp"

#include <mutex>
#include <optional>
#include <string>

namespace kiln::trace {

/// This process's part of a trace in Chrome's JSON format, which Perfetto reads. Thread-safe. There is at
/// most one, and it is never destroyed.
class EventLog {
 public:
  /// `%r` in the path stands for the rank. Throws if the file cannot be written.
  explicit EventLog(std::string path);

  /// An activity of this thread that has just ended, with `error` if it failed.
  void add(const Activity& activity, detail::Clock::time_point start, const char* error = nullptr);

 private:
  void identify_process();
  void watch_for_fork_and_exit();
  [[nodiscard]] std::string introduce_thread() const;
  void flush();

  std::optional<detail::Rank> rank_ = detail::own_rank();
  SharedFile file_;
  detail::Clock::time_point origin_;
  int process_ = 0;

  std::mutex mutex_;
  std::string pending_;
  detail::Clock::time_point flushed_at_;
  bool may_delay_ = true;
  bool has_failed_ = false;
};

}  // namespace kiln::trace
