#pragma once

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace kiln::cuda {

/// Files of bytes by key, which any number of processes may read and write at once. A reader sees all of
/// a file or none of it. No failure of the file system throws, and no file but its own is touched.
class CacheFolder {
 public:
  struct File {
    std::string key;
    std::size_t size;
    std::chrono::system_clock::time_point last_used;
  };

  CacheFolder(std::filesystem::path folder, std::size_t capacity)
      : folder_(std::move(folder)), capacity_(capacity) {}

  /// Nothing if the file is absent, or if another user could have written it: it holds code.
  [[nodiscard]] std::optional<std::string> read(std::string_view key) const;
  /// Then makes room by removing what was used least recently. False if the file could not be written.
  [[nodiscard]] bool write(std::string_view key, std::string_view bytes) const;
  void mark_used(std::string_view key) const;

  [[nodiscard]] const std::filesystem::path& path() const { return folder_; }
  /// Most recently used first.
  [[nodiscard]] std::vector<File> files() const;
  void clear() const { shrink_to(0); }

 private:
  [[nodiscard]] std::filesystem::path path_of(std::string_view key) const;
  [[nodiscard]] std::vector<std::filesystem::path> paths_ending_in(std::string_view extension) const;
  void shrink_to(std::size_t bytes) const;

  std::filesystem::path folder_;  ///< Empty for a cache that lives in memory alone.
  std::size_t capacity_;
};

}  // namespace kiln::cuda
