// What the cache keeps of a compilation, and under which key.
#pragma once

#include "cuda/compile.hpp"

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace kiln::cuda {

/// Raise the number when a stored field changes, or a flag that every compilation gets. That retires
/// what was compiled ahead, too.
inline constexpr std::string_view entry_format = "kiln-cuda-cache 1\n";

struct CacheEntry {
  std::string key;
  std::uint64_t options_hash = 0;
  std::chrono::system_clock::time_point created_at;
  CompiledKernel kernel;
};

/// 128 bits, in hexadecimal.
std::string long_hash(std::string_view bytes);

/// A hash of all that the request holds.
std::string cache_key(const CompileRequest& request);

CacheEntry make_entry(const CompileRequest& request, const CompiledKernel& kernel);

std::string to_bytes(const CacheEntry& entry);
/// Nothing unless `bytes` are whole, undamaged, in this version's format, and the entry for `key`.
std::optional<CacheEntry> from_bytes(std::string_view bytes, std::string_view key);

}  // namespace kiln::cuda
