#include "cuda/cache_entry.hpp"

#include "cuda/record.hpp"
#include "fail.hpp"

#include <iomanip>

namespace kiln::cuda {

std::string long_hash(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return detail::concatenate(std::hex, std::setfill('0'), std::setw(16), hash.high64, std::setw(16),
                             hash.low64);
}

std::string cache_key(const CompileRequest& request) {
  const auto& [info, architecture, options, nvrtc] = request;
  return long_hash(encoded(entry_format, info.name, info.cuda_entry_point, info.cuda_source, architecture,
                           options, nvrtc.identity()));
}

CacheEntry make_entry(const CompileRequest& request, const CompiledKernel& kernel) {
  CacheEntry entry{cache_key(request), hash_bytes(encoded(request.options)), std::chrono::system_clock::now(),
                   kernel};
  entry.kernel.loaded_from_cache = true;
  return entry;
}

std::string to_bytes(const CacheEntry& entry) {
  return std::string(entry_format) + with_checksum(encoded(entry));
}

std::optional<CacheEntry> from_bytes(std::string_view bytes, std::string_view key) {
  if (!bytes.starts_with(entry_format)) return std::nullopt;
  bytes.remove_prefix(entry_format.size());
  CacheEntry entry;
  if (!take_checksum(bytes) || !decode(bytes, entry) || !bytes.empty() || entry.key != key)
    return std::nullopt;
  return entry;
}

}  // namespace kiln::cuda
