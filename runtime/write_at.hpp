#pragma once

#include <unistd.h>

#include <string_view>

namespace kiln::detail {

/// Writes all the bytes, or returns false with the cause in `errno`.
inline bool write_at(int file, off_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = pwrite(file, bytes.data(), bytes.size(), offset);
    if (written <= 0) return false;
    bytes.remove_prefix(written);
    offset += written;
  }
  return true;
}

}  // namespace kiln::detail
