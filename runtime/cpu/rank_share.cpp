#include "cpu/rank_share.hpp"

#include "fail.hpp"
#include "rank.hpp"
#include "rounding.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>

namespace kiln::detail {
namespace {

/// Zero if that cannot be told.
int processors_of(pid_t process) {
  std::array<cpu_set_t, 8> sets{};  // One holds 1024 processors, and Linux takes up to 8192.
  if (sched_getaffinity(process, sizeof sets, sets.data()) != 0) return 0;
  return CPU_COUNT_S(sizeof sets, sets.data());
}

pid_t parent_of(pid_t process) {
  std::ifstream status(concatenate("/proc/", process, "/status"));
  constexpr std::string_view label = "PPid:";
  for (std::string line; std::getline(status, line);)
    if (line.starts_with(label)) return std::stoi(line.substr(label.size()));
  return 0;
}

bool has_variable(pid_t process, const char* variable) {
  std::ifstream settings(concatenate("/proc/", process, "/environ"));
  const std::string start = concatenate(variable, '=');
  for (std::string setting; std::getline(settings, setting, '\0');)
    if (setting.starts_with(start)) return true;
  return false;
}

/// Looks past scripts and profilers that wrap the rank, since they are bound as it is.
pid_t launcher_of(const Rank& rank) {
  pid_t process = getppid();
  while (process != 0 && has_variable(process, rank.variable)) process = parent_of(process);
  return process;
}

}  // namespace

std::optional<int> threads_of_rank() {
  const auto rank = own_rank();
  const int own = processors_of(getpid());
  if (!rank || own == 0) return std::nullopt;
  // Launchers deal their processors out evenly. Unbound ranks all share them, ranks that are bound to
  // cores share none, and those that are bound to a socket share that with some.
  const int all = std::max(own, rank->processors_on_node.value_or(processors_of(launcher_of(*rank))));
  const auto sharers = divide_up(std::int64_t{rank->ranks_on_node} * own, all);
  if (sharers == 1) return std::nullopt;
  return std::max(1, static_cast<int>(own / sharers));
}

}  // namespace kiln::detail
