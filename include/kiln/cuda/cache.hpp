#pragma once

#include <kiln/compiled_kernel.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)
namespace kiln::cuda {

/// What one KernelCache object has done.
struct CacheStatistics {
  std::uint64_t memory_hits = 0;
  std::uint64_t disk_hits = 0;
  std::uint64_t compilations = 0;
  std::uint64_t evictions = 0;  ///< From memory.
  std::uint64_t damaged_entries = 0;
  std::uint64_t failed_writes = 0;
  std::size_t bytes_in_memory = 0;
};

/// Compiled kernels, in memory and in a folder that many processes may share. A damaged entry or an
/// unusable folder costs a recompile and nothing else. Thread-safe.
class KernelCache {
 public:
  /// Memory and folder each hold at most `capacity` bytes, and drop what was used least recently. With
  /// an empty `folder`, nothing is written.
  KernelCache(const std::string& folder, std::size_t capacity);
  KernelCache(const KernelCache&) = delete;
  KernelCache& operator=(const KernelCache&) = delete;
  ~KernelCache();

  /// As kiln::cuda::compile, through this cache.
  std::shared_ptr<const CompiledKernel> compile(const KernelRegistrationInfo& info,
                                                std::string_view architecture,
                                                const CompilationOptions& options = {});

  /// Empty if the cache lives in memory alone.
  [[nodiscard]] std::string folder() const;
  /// What is in memory or in the folder, most recently used first.
  [[nodiscard]] std::vector<CachedKernel> entries() const;
  [[nodiscard]] CacheStatistics statistics() const;
  /// Empties memory and folder. Kernels that are in use stay valid.
  void clear();

  class [[gnu::visibility("hidden")]] Tiers;
  [[nodiscard]] Tiers& tiers() const { return *tiers_; }

 private:
  std::unique_ptr<Tiers> tiers_;
};

/// The cache that launches use, set by KILN_CACHE_DIR and KILN_CACHE_MEGABYTES.
KernelCache& cache();

}  // namespace kiln::cuda
#pragma GCC visibility pop
