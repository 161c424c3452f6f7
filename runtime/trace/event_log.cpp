#include "trace/event_log.hpp"

#include "fail.hpp"

#include <pthread.h>
#include <unistd.h>
#include <nlohmann/json.hpp>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>

namespace kiln::trace {
namespace {

using Json = nlohmann::json;
using detail::Clock;
using std::chrono::nanoseconds;

constexpr std::size_t most_pending = std::size_t{64} << 10;
constexpr std::chrono::milliseconds longest_delay{100};

/// Zero until this thread's name is in the trace.
thread_local pid_t this_thread = 0;

/// Names and messages need not be UTF-8, but JSON must be.
std::string element(const Json& event) {
  return std::string(SharedFile::separator) + event.dump(-1, ' ', false, Json::error_handler_t::replace);
}

double microseconds(nanoseconds time) { return std::chrono::duration<double, std::micro>(time).count(); }

/// Only the wall clock is shared between nodes.
nanoseconds wall_time() { return std::chrono::system_clock::now().time_since_epoch(); }

/// The trace's first event tells those who join it whose it is, and when its time began.
std::string describe_run() {
  const Json run = {{"job", detail::job_identity()}, {"start_ns", wall_time().count()}};
  return Json{{"ph", "M"}, {"name", "kiln_run"}, {"pid", 0}, {"tid", 0}, {"args", run}}.dump();
}

template <class T>
T read_run(const std::string& first_event, const char* field, const T& otherwise) try {
  return Json::parse(first_event).at("args").at(field).get<T>();
} catch (const Json::exception&) {
  return otherwise;
}

bool is_of_this_job(const std::string& first_event) {
  const std::string job = detail::job_identity();
  return !job.empty() && job == read_run<std::string>(first_event, "job", "");
}

std::string with_rank(std::string path, int rank) {
  for (std::size_t at = 0; (at = path.find("%r", at)) != std::string::npos;)
    path.replace(at, 2, std::to_string(rank));
  return path;
}

}  // namespace

EventLog::EventLog(std::string path)
    : file_(with_rank(std::move(path), rank_ ? rank_->in_job : 0), describe_run(), is_of_this_job) {
  const nanoseconds now = wall_time();
  origin_ = Clock::now() - (now - nanoseconds(read_run(file_.first_element(), "start_ns", now.count())));
  identify_process();
  watch_for_fork_and_exit();
}

/// Ranks on different nodes may have the same process id. The id 0 means the idle task to Perfetto.
void EventLog::identify_process() { process_ = rank_ ? rank_->in_job + 1 : getpid(); }

void EventLog::watch_for_fork_and_exit() {
  static EventLog& log = *this;
  const auto in_child = [] {
    log.pending_.clear();    // The parent writes these.
    log.may_delay_ = false;  // Children tend to leave by _exit or exec.
    log.identify_process();
    this_thread = 0;
    log.mutex_.unlock();
  };
  pthread_atfork([] { log.mutex_.lock(); }, [] { log.mutex_.unlock(); }, in_child);
  std::atexit([] {
    const std::scoped_lock lock(log.mutex_);
    log.may_delay_ = false;
    log.flush();
  });
}

std::string EventLog::introduce_thread() const {
  std::array<char, 256> host{}, thread{};
  gethostname(host.data(), host.size() - 1);
  pthread_getname_np(pthread_self(), thread.data(), thread.size());
  std::string process = program_invocation_short_name;
  if (rank_) process += detail::concatenate(", rank ", rank_->in_job, " on ", host.data());
  const auto name = [&](const char* what, const std::string& text) {
    return element(
        {{"ph", "M"}, {"name", what}, {"pid", process_}, {"tid", this_thread}, {"args", {{"name", text}}}});
  };
  return name("process_name", process) + name("thread_name", thread.data());
}

void EventLog::add(const Activity& activity, Clock::time_point start, const char* error) {
  const auto end = Clock::now();
  std::string text;
  if (this_thread == 0) {
    this_thread = gettid();
    text = introduce_thread();
  }
  Json event;
  event["ph"] = "X";
  event["cat"] = activity.category;
  event["name"] = activity.name;
  event["pid"] = process_;
  event["tid"] = this_thread;
  event["ts"] = microseconds(start - origin_);
  event["dur"] = microseconds(end - start);
  for (const auto& [key, value] : activity.details)
    std::visit([&, &key = key](const auto& known) { event["args"][key] = known; }, value);
  if (error != nullptr) event["args"]["error"] = error;
  text += element(event);

  const std::scoped_lock lock(mutex_);
  pending_ += text;
  // An error that nothing catches ends the process without its exit handlers.
  if (!may_delay_ || error != nullptr || pending_.size() > most_pending || end - flushed_at_ > longest_delay)
    flush();
}

/// A full disk costs the rest of the trace, and not the program's work.
void EventLog::flush() {
  try {
    if (!has_failed_ && !pending_.empty()) file_.append(std::move(pending_));
  } catch (const Error& error) {
    has_failed_ = true;
    std::fprintf(stderr, "kiln: warning: %s; the trace ends here\n", error.what());
  }
  pending_.clear();
  flushed_at_ = Clock::now();
}

}  // namespace kiln::trace
