#pragma once

#include <kiln/cuda/cache.hpp>

#include "cuda/cache_entry.hpp"
#include "cuda/cache_folder.hpp"
#include "cuda/compile.hpp"

#include <condition_variable>
#include <list>
#include <mutex>
#include <unordered_map>
#include <unordered_set>

namespace kiln::cuda {

/// Looks in memory, then in the folder, and only then compiles.
class KernelCache::Tiers {
 public:
  Tiers(const std::string& folder, std::size_t capacity) : folder_(folder, capacity), capacity_(capacity) {}

  std::shared_ptr<const CompiledKernel> get(const CompileRequest& request);

  [[nodiscard]] const CacheFolder& folder() const { return folder_; }
  [[nodiscard]] std::vector<CachedKernel> entries() const;
  [[nodiscard]] CacheStatistics statistics() const;
  void clear();

 private:
  std::shared_ptr<const CompiledKernel> recall_or_claim(const std::string& key);
  void release_claim(const std::string& key);
  std::shared_ptr<const CompiledKernel> load_or_compile(const std::string& key,
                                                        const CompileRequest& request);
  void remember(CachedKernel entry);
  void count(std::uint64_t CacheStatistics::* event);

  CacheFolder folder_;
  std::size_t capacity_;

  mutable std::mutex mutex_;
  std::list<CachedKernel> recent_;  ///< Most recently used first.
  std::unordered_map<std::string, std::list<CachedKernel>::iterator> by_key_;
  std::unordered_set<std::string> claimed_;  ///< Some thread is loading or compiling these.
  std::condition_variable claim_released_;
  CacheStatistics statistics_;
};

}  // namespace kiln::cuda
