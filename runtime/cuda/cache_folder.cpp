#include "cuda/cache_folder.hpp"

#include "cuda/publish.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <functional>
#include <memory>

namespace kiln::cuda {
namespace {

using Path = std::filesystem::path;

constexpr std::string_view entry_extension = ".kiln";

using OpenFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

/// Follows no link, and does not wait at a pipe.
OpenFile open_to_read(const Path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
  return {descriptor < 0 ? nullptr : fdopen(descriptor, "rb"), std::fclose};
}

void create_private_folder(const Path& folder) {
  Path reached;
  for (const Path& name : folder) mkdir((reached /= name).c_str(), S_IRWXU);
}

}  // namespace

Path CacheFolder::path_of(std::string_view key) const { return (folder_ / key).concat(entry_extension); }

std::optional<std::string> CacheFolder::read(std::string_view key) const {
  if (folder_.empty()) return std::nullopt;
  const OpenFile file = open_to_read(path_of(key));
  struct stat status{};
  if (!file || fstat(fileno(file.get()), &status) != 0) return std::nullopt;
  const bool is_private = status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
  if (!S_ISREG(status.st_mode) || !is_private || std::cmp_greater(status.st_size, capacity_))
    return std::nullopt;
  std::string bytes(status.st_size, '\0');
  bytes.resize(std::fread(bytes.data(), 1, bytes.size(), file.get()));
  return bytes;
}

bool CacheFolder::write(std::string_view key, std::string_view bytes) const {
  if (folder_.empty() || bytes.size() > capacity_) return true;
  create_private_folder(folder_);
  const bool is_published = !publish(path_of(key), bytes, S_IRUSR | S_IWUSR);
  if (is_published) mark_used(key);
  shrink_to(capacity_);
  return is_published;
}

void CacheFolder::mark_used(std::string_view key) const {
  // The file system's own idea of now is too coarse to order uses.
  std::error_code ignored;
  if (!folder_.empty()) last_write_time(path_of(key), std::chrono::file_clock::now(), ignored);
}

std::vector<Path> CacheFolder::paths_ending_in(std::string_view extension) const {
  std::vector<Path> paths;
  std::error_code error;
  for (std::filesystem::directory_iterator next(folder_, error); next != end(next); next.increment(error))
    if (next->path().extension() == extension) paths.push_back(next->path());
  return paths;
}

std::vector<CacheFolder::File> CacheFolder::files() const {
  std::vector<File> files;
  for (const Path& path : paths_ending_in(entry_extension)) {
    struct stat status{};
    if (lstat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    const auto used = std::chrono::system_clock::from_time_t(status.st_mtim.tv_sec) +
                      std::chrono::nanoseconds(status.st_mtim.tv_nsec);
    files.push_back({path.stem(), static_cast<std::size_t>(status.st_size), used});
  }
  std::ranges::sort(files, std::greater(), &File::last_used);
  return files;
}

void CacheFolder::shrink_to(std::size_t bytes) const {
  std::ranges::for_each(paths_ending_in(draft_extension), remove_if_abandoned);
  std::size_t total = 0;
  for (const File& file : files()) {
    total += std::max<std::size_t>(file.size, 1);
    if (total > bytes) unlink(path_of(file.key).c_str());
  }
}

}  // namespace kiln::cuda
