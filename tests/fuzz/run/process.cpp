#include "run/process.hpp"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <iostream>
#include <system_error>

namespace fuzz {
namespace {

int checked(int result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

[[noreturn]] void run_child(std::chrono::seconds limit, const std::function<void()>& action) {
  try {
    const auto seconds = static_cast<rlim_t>(limit.count());
    const rlimit time = {seconds, seconds + 1};
    const rlimit no_core = {0, 0};
    checked(setrlimit(RLIMIT_CPU, &time), "setrlimit");
    checked(setrlimit(RLIMIT_CORE, &no_core), "setrlimit");
    action();
    _exit(0);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    _exit(1);
  }
}

}  // namespace

std::optional<std::string> trouble_in(std::chrono::seconds limit, const std::function<void()>& action) {
  std::array<int, 2> ends{};
  checked(pipe(ends.data()), "pipe");
  const auto [from_child, to_parent] = ends;
  std::cout.flush();
  const pid_t child = checked(fork(), "fork");
  if (child == 0) {
    dup2(to_parent, STDOUT_FILENO);
    dup2(to_parent, STDERR_FILENO);
    run_child(limit, action);
  }
  close(to_parent);
  std::string printed;
  std::array<char, 4096> chunk{};
  for (ssize_t size = 0; (size = read(from_child, chunk.data(), chunk.size())) > 0;)
    printed.append(chunk.data(), size);
  close(from_child);
  int status = 0;
  checked(waitpid(child, &status, 0), "waitpid");
  if (status == 0) return std::nullopt;
  return WIFSIGNALED(status) ? printed + strsignal(WTERMSIG(status)) + "\n" : printed;
}

std::optional<std::string> trouble_in(const std::string& command) {
  return trouble_in(std::chrono::minutes(3),
                    [&] { checked(execl("/bin/sh", "sh", "-c", command.c_str(), nullptr), "execl"); });
}

}  // namespace fuzz
