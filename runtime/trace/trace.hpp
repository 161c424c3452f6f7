// Shows launches, copies and compiles to KILN_TRACE and to NVIDIA's profilers.
#pragma once

#include <kiln/detail/call.hpp>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace kiln::trace {

struct Activity {
  using Detail = std::pair<std::string, std::variant<std::string, std::uint64_t>>;

  const char* category;
  std::string name;
  std::vector<Detail> details = {};
};

Activity launch(const detail::Call& call, std::string_view device);
Activity copy(std::string_view from, std::string_view to, std::size_t bytes);
Activity compilation(const KernelRegistrationInfo& info, std::string_view architecture);

/// Opens the trace and looks for a profiler; false if there is neither. Throws if KILN_TRACE is unusable.
bool start_observers();
void run_observed(const Activity& activity, const std::function<void()>& action);

inline bool is_observed() {
  static const bool is_on = start_observers();
  return is_on;
}

/// Runs `action`. Calls `describe`, for its Activity, only if something observes.
template <class Describe, class Action>
void record(const Describe& describe, const Action& action) {
  if (!is_observed()) return action();
  [&]() __attribute__((cold, noinline)) { run_observed(describe(), std::cref(action)); }();
}

}  // namespace kiln::trace
