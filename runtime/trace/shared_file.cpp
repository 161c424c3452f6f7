// Appending is not atomic on a network file system, so writers take turns by a lock.
#include "trace/shared_file.hpp"

#include "fail.hpp"
#include "on_exit.hpp"
#include "write_at.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <tuple>

namespace kiln::trace {
namespace {

using detail::write_at;

constexpr std::string_view opening = "[", closing = "\n]\n";

/// Bytes whose locks have a meaning. A turn is a lock of the process, so that it keeps a forked child
/// out too. Presence is one of the open file, so that the child keeps it up when its parent has gone.
enum LockedByte : off_t { turn, presence };

bool lock(int file, int command, short type, LockedByte byte) {
  struct flock range{.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1, .l_pid = 0};
  while (fcntl(file, command, &range) != 0)
    if (errno != EINTR) return false;
  return true;
}

/// Where the file system has no locks, it is always our turn.
auto take_turn(int file) {
  lock(file, F_SETLKW, F_WRLCK, turn);
  return detail::OnExit([file] { lock(file, F_SETLK, F_UNLCK, turn); });
}

std::string read_first_element(int file) {
  std::string text(256, '\0');
  std::ignore = pread(file, text.data(), text.size(), opening.size());
  text.resize(std::min(text.find('\n'), text.size()));
  if (text.ends_with(',')) text.pop_back();
  return text;
}

}  // namespace

SharedFile::Descriptor::~Descriptor() {
  if (number >= 0) close(number);
}

SharedFile::SharedFile(const std::string& path, std::string first,
                       const std::function<bool(const std::string&)>& is_of_this_run)
    : path_(path), file_{open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)} {
  const int file = file_.number;
  struct stat status{};
  if (file < 0 || fstat(file, &status) != 0) refuse(std::strerror(errno));
  if (!S_ISREG(status.st_mode)) refuse("it is no regular file");

  const auto our_turn = take_turn(file);
  const bool is_in_use = !lock(file, F_OFD_SETLK, F_WRLCK, presence) && (errno == EAGAIN || errno == EACCES);
  lock(file, F_OFD_SETLK, F_RDLCK, presence);
  first_ = read_first_element(file);
  if (is_in_use || is_of_this_run(first_)) return;
  first_ = std::move(first);
  if (ftruncate(file, 0) != 0 || !write_at(file, 0, detail::concatenate(opening, first_, closing)))
    refuse(std::strerror(errno));
}

void SharedFile::append(std::string elements) const {
  const int file = file_.number;
  const auto our_turn = take_turn(file);
  const off_t size = lseek(file, 0, SEEK_END);
  const off_t end = size - std::ssize(closing);
  if (end < 0) refuse("something else has emptied or closed it");
  if (write_at(file, end, elements.append(closing))) return;
  const int cause = errno;
  if (ftruncate(file, size) == 0) write_at(file, end, closing);
  refuse(std::strerror(cause));
}

void SharedFile::refuse(std::string_view reason) const {
  detail::fail("cannot write the trace to '", path_, "', which KILN_TRACE names: ", reason);
}

}  // namespace kiln::trace
