// A writer locks its draft, so an unlocked one was left by a process that died.
#include "cuda/publish.hpp"

#include "fail.hpp"
#include "on_exit.hpp"
#include "write_at.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdio>

namespace kiln::cuda {
namespace {

using Path = std::filesystem::path;

std::error_code last_error() { return {errno, std::generic_category()}; }

Path draft_beside(Path file) {
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  return file.replace_filename(detail::concatenate(getpid(), '-', now, draft_extension));
}

}  // namespace

std::error_code publish(const Path& file, std::string_view bytes, mode_t mode) {
  Path draft;
  int descriptor = -1;
  do {
    draft = draft_beside(file);
    descriptor = open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  } while (descriptor < 0 && errno == EEXIST);
  if (descriptor < 0) return last_error();
  const detail::OnExit unlock([&] { close(descriptor); });
  flock(descriptor, LOCK_EX);
  // A network file system may report a full disk only at a close; closing a duplicate keeps the lock. No
  // fsync: after a power cut, the checksum finds what did not reach the disk.
  if (detail::write_at(descriptor, 0, bytes) && close(fcntl(descriptor, F_DUPFD_CLOEXEC, 0)) == 0 &&
      std::rename(draft.c_str(), file.c_str()) == 0)
    return {};
  const std::error_code error = last_error();
  unlink(draft.c_str());
  return error;
}

void remove_if_abandoned(const Path& draft) {
  const int descriptor = open(draft.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
  if (descriptor < 0) return;
  if (flock(descriptor, LOCK_SH | LOCK_NB) == 0) unlink(draft.c_str());
  close(descriptor);
}

}  // namespace kiln::cuda
