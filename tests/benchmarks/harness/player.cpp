#include "harness/player.hpp"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>

namespace bench {

Player::Player(const std::function<void(const EndTurn&)>& body) {
  void* shared = mmap(nullptr, sizeof(Report), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  report_ = new (shared) Report{};
  child_ = fork();
  if (child_ < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (child_ == 0) run_child(body);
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

void Player::run_child(const std::function<void(const EndTurn&)>& body) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // Out of the shell's reach, whose `fg` would wake every player at once.
  setpgid(0, 0);
  try {
    body([this](std::string_view detail, Seconds time) {
      write_report(Status::timed, detail, time);
      raise(SIGSTOP);
    });
  } catch (const Unavailable& reason) {
    write_report(Status::skipped, reason.what());
  } catch (const std::exception& error) {
    write_report(Status::failed, error.what());
  }
  _exit(0);
}

void Player::await_child() {
  int state = 0;
  if (waitpid(child_, &state, WUNTRACED) < 0)
    throw std::system_error(errno, std::generic_category(), "waitpid");
  if (WIFSTOPPED(state)) return;
  child_ = 0;
  if (WIFSIGNALED(state)) {
    write_report(Status::failed, strsignal(WTERMSIG(state)));
  } else if (WEXITSTATUS(state) != 0 || report_->status == Status::timed) {
    write_report(Status::failed, "exited with status " + std::to_string(WEXITSTATUS(state)));
  }
}

void Player::write_report(Status status, std::string_view detail, Seconds time) {
  *report_ = {status, time, {}};
  detail.copy(report_->detail.data(), report_->detail.size() - 1);
}

}  // namespace bench
