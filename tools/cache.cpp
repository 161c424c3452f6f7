#include "commands.hpp"

#include <kiln/cuda.hpp>

#include "fail.hpp"

#include <array>
#include <cstdio>
#include <ctime>

namespace kiln::tool {
namespace {

std::string local_time(std::chrono::system_clock::time_point when) {
  const std::time_t seconds = std::chrono::system_clock::to_time_t(when);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%F %T", std::localtime(&seconds))};
}

/// As "2 entries (30.1 KiB)".
std::string total_of(const std::vector<CachedKernel>& entries) {
  double bytes = 0;
  for (const CachedKernel& entry : entries) bytes += static_cast<double>(entry.size);
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), "%zu %s (%.1f KiB)", entries.size(),
                entries.size() == 1 ? "entry" : "entries", bytes / 1024);
  return text.data();
}

std::string folder() {
  const std::string path = cuda::cache().folder();
  return path.empty() ? "the cache, which has no folder" : path;
}

}  // namespace

void list_cache() {
  const std::vector<CachedKernel> entries = cuda::cache().entries();
  if (!entries.empty())
    std::printf("%-19s  %-12s %9s  %-8s  %s\n", "Last used", "Architecture", "Bytes", "Key", "Kernel");
  for (const CachedKernel& entry : entries)
    std::printf("%s  %-12s %9zu  %.8s  %s\n", local_time(entry.last_access_time).c_str(),
                entry.architecture.c_str(), entry.size, entry.cache_key.c_str(), entry.name.c_str());
  std::printf("%s in %s\n", total_of(entries).c_str(), folder().c_str());
}

void clear_cache() {
  const std::string total = total_of(cuda::cache().entries());
  cuda::cache().clear();
  if (const auto left = cuda::cache().entries(); !left.empty())
    detail::fail(total_of(left), " stayed in ", folder(), "; it is read-only, or a program is filling it");
  std::printf("Removed %s from %s\n", total.c_str(), folder().c_str());
}

}  // namespace kiln::tool
