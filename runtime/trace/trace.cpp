#include "trace/trace.hpp"

#include "environment.hpp"
#include "fail.hpp"
#include "trace/event_log.hpp"
#include "trace/nvtx.hpp"

#include <tuple>

namespace kiln::trace {
namespace {

using detail::concatenate;

std::string axes(const std::array<std::int64_t, 3>& values, const char* separator) {
  return std::to_string(values[0]) + separator + std::to_string(values[1]) + separator +
         std::to_string(values[2]);
}

/// Null without KILN_TRACE. Leaked, for the destructors of static objects.
EventLog* event_log() {
  static EventLog* const log = [] {
    const auto path = detail::environment("KILN_TRACE");
    return path ? new EventLog(std::string(*path)) : nullptr;
  }();
  return log;
}

/// Joins the file before `main`, so that ranks and forked children all do while the first is running.
[[gnu::constructor]] void open_early() try {
  if (detail::environment("KILN_TRACE")) std::ignore = event_log();
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): the first launch tries again, and throws.
}

}  // namespace

Activity launch(const detail::Call& call, std::string_view device) {
  const Extent& extent = call.extent();
  Activity activity{"launch",
                    std::string(call.info().full_name),
                    {{"device", std::string(device)}, {"extent", axes(extent.size, " x ")}}};
  if (extent.origin != Extent{0}.origin) activity.details.emplace_back("origin", axes(extent.origin, ", "));
  for (const auto& [key, value] : call.info().metadata)
    activity.details.emplace_back("metadata." + std::string(key), std::string(value));
  return activity;
}

Activity copy(std::string_view from, std::string_view to, std::size_t bytes) {
  return {"copy", "copy", {{"from", std::string(from)}, {"to", std::string(to)}, {"bytes", bytes}}};
}

Activity compilation(const KernelRegistrationInfo& info, std::string_view architecture) {
  return {"compile", concatenate("compile ", info.full_name), {{"architecture", std::string(architecture)}}};
}

bool start_observers() { return event_log() != nullptr || has_profiler(); }

void run_observed(const Activity& activity, const std::function<void()>& action) {
  const NvtxRange range(activity.name);
  EventLog* log = event_log();
  if (log == nullptr) return action();
  const auto start = detail::Clock::now();
  try {
    action();
  } catch (const std::exception& error) {
    log->add(activity, start, error.what());
    throw;
  }
  log->add(activity, start);
}

}  // namespace kiln::trace
