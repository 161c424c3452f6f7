#include "harness/player.hpp"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <system_error>

namespace bench {
namespace {

/// Set in each child, to the descriptor of its report.
constexpr const char* report_variable = "KILN_BENCH_REPORT";

[[noreturn]] void throw_errno(const char* call) {
  throw std::system_error(errno, std::generic_category(), call);
}

Player::Report* map_report(int file) {
  void* shared = mmap(nullptr, sizeof(Player::Report), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (shared == MAP_FAILED) throw_errno("mmap");
  return static_cast<Player::Report*>(shared);
}

Player::Report make_report(Status status, std::string_view detail, Seconds time = {}) {
  Player::Report report = {status, time, {}};
  detail.copy(report.detail.data(), report.detail.size() - 1);
  return report;
}

[[noreturn]] void run_body(const Player::Body& body, Player::Report& report) {
  try {
    body([&](std::string_view detail, Seconds time) {
      report = make_report(Status::timed, detail, time);
      raise(SIGSTOP);
    });
  } catch (const Unavailable& reason) {
    report = make_report(Status::skipped, reason.what());
  } catch (const std::exception& error) {
    report = make_report(Status::failed, error.what());
  }
  _exit(0);
}

}  // namespace

Player::Player(const Body& body) {
  const int file = memfd_create("report", 0);
  if (file < 0 || ftruncate(file, sizeof(Report)) != 0) throw_errno("memfd_create");
  report_ = map_report(file);
  child_ = fork();
  if (child_ < 0) throw_errno("fork");
  if (child_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    // Out of the shell's reach, whose `fg` would wake every player at once.
    setpgid(0, 0);
    setenv(report_variable, std::to_string(file).c_str(), /*overwrite=*/1);
    run_body(body, *report_);
  }
  close(file);
  await_child();
}

Player::~Player() {
  if (child_ != 0) {
    kill(child_, SIGKILL);
    waitpid(child_, nullptr, 0);
  }
  munmap(report_, sizeof(Report));
}

void Player::take_turn() {
  if (child_ == 0) return;
  kill(child_, SIGCONT);
  await_child();
}

void Player::restart(std::vector<std::string> command, const std::string& libraries) {
  std::vector<char*> words(command.size() + 1);
  std::ranges::transform(command, words.begin(), [](std::string& word) { return word.data(); });
  setenv("LD_LIBRARY_PATH", libraries.c_str(), /*overwrite=*/1);
  execv("/proc/self/exe", words.data());
  throw_errno("execv");
}

bool Player::has_restarted() { return std::getenv(report_variable) != nullptr; }

void Player::resume(const Body& body) {
  run_body(body, *map_report(std::stoi(std::getenv(report_variable))));
}

void Player::await_child() {
  int state = 0;
  if (waitpid(child_, &state, WUNTRACED) < 0) throw_errno("waitpid");
  if (WIFSTOPPED(state)) return;
  child_ = 0;
  if (WIFSIGNALED(state)) {
    *report_ = make_report(Status::failed, strsignal(WTERMSIG(state)));
  } else if (WEXITSTATUS(state) != 0 || report_->status == Status::timed) {
    *report_ = make_report(Status::failed, "exited with status " + std::to_string(WEXITSTATUS(state)));
  }
}

}  // namespace bench
