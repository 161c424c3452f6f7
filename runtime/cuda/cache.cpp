#include "cuda/cache.hpp"

#include "cuda/find_nvrtc.hpp"
#include "environment.hpp"
#include "on_exit.hpp"

#include <algorithm>
#include <functional>

namespace kiln::cuda {
namespace {

using detail::environment;
using std::chrono::system_clock;

constexpr int default_megabytes = 256;

CachedKernel describe(CacheEntry entry, std::size_t size, system_clock::time_point last_used) {
  const auto kernel = std::make_shared<const CompiledKernel>(std::move(entry.kernel));
  return {.name = kernel->name,
          .cache_key = std::move(entry.key),
          .source_hash = kernel->source_hash,
          .options_hash = entry.options_hash,
          .architecture = kernel->architecture,
          .binary = kernel->binary(),
          .kernel = kernel,
          .size = size,
          .compilation_time = kernel->compiled_at,
          .created_at = entry.created_at,
          .last_access_time = last_used};
}

std::filesystem::path configured_folder() {
  using Path = std::filesystem::path;
  std::error_code ignored;
  if (const auto folder = environment("KILN_CACHE_DIR")) return absolute(Path(*folder), ignored);
  if (const auto base = environment("XDG_CACHE_HOME"); base && base->starts_with('/'))
    return Path(*base) / "kiln";
  if (const auto home = environment("HOME")) return Path(*home) / ".cache" / "kiln";
  return {};
}

std::size_t configured_capacity() {
  const int megabytes = detail::environment_number("KILN_CACHE_MEGABYTES", 0).value_or(default_megabytes);
  return static_cast<std::size_t>(megabytes) << 20;
}

}  // namespace

std::shared_ptr<const CompiledKernel> KernelCache::Tiers::get(const CompileRequest& request) {
  const std::string key = cache_key(request);
  auto kernel = recall_or_claim(key);
  if (!kernel) {
    const detail::OnExit release([&] { release_claim(key); });
    kernel = load_or_compile(key, request);
  }
  folder_.mark_used(key);
  return kernel;
}

/// Null if the caller is now the one thread that must produce this kernel.
std::shared_ptr<const CompiledKernel> KernelCache::Tiers::recall_or_claim(const std::string& key) {
  std::unique_lock lock(mutex_);
  claim_released_.wait(lock, [&] { return !claimed_.contains(key); });
  const auto found = by_key_.find(key);
  if (found == by_key_.end()) {
    claimed_.insert(key);
    return nullptr;
  }
  recent_.splice(recent_.begin(), recent_, found->second);
  CachedKernel& entry = recent_.front();
  entry.last_access_time = system_clock::now();
  ++entry.access_count;
  ++statistics_.memory_hits;
  return entry.kernel;
}

void KernelCache::Tiers::release_claim(const std::string& key) {
  const std::scoped_lock lock(mutex_);
  claimed_.erase(key);
  claim_released_.notify_all();
}

std::shared_ptr<const CompiledKernel> KernelCache::Tiers::load_or_compile(const std::string& key,
                                                                          const CompileRequest& request) {
  if (const auto bytes = folder_.read(key)) {
    if (auto entry = from_bytes(*bytes, key)) {
      count(&CacheStatistics::disk_hits);
      const CachedKernel cached = describe(std::move(*entry), bytes->size(), system_clock::now());
      remember(cached);
      return cached.kernel;
    }
    count(&CacheStatistics::damaged_entries);
  }
  auto kernel = std::make_shared<const CompiledKernel>(compile_afresh(request));
  count(&CacheStatistics::compilations);
  CacheEntry entry = make_entry(request, *kernel);
  const std::string bytes = to_bytes(entry);
  if (!folder_.write(key, bytes)) count(&CacheStatistics::failed_writes);
  remember(describe(std::move(entry), bytes.size(), system_clock::now()));
  return kernel;
}

void KernelCache::Tiers::remember(CachedKernel entry) {
  if (entry.size > capacity_) return;
  const std::scoped_lock lock(mutex_);
  entry.access_count = 1;
  statistics_.bytes_in_memory += entry.size;
  recent_.push_front(std::move(entry));
  by_key_.emplace(recent_.front().cache_key, recent_.begin());
  while (statistics_.bytes_in_memory > capacity_) {
    statistics_.bytes_in_memory -= recent_.back().size;
    ++statistics_.evictions;
    by_key_.erase(recent_.back().cache_key);
    recent_.pop_back();
  }
}

void KernelCache::Tiers::count(std::uint64_t CacheStatistics::* event) {
  const std::scoped_lock lock(mutex_);
  ++(statistics_.*event);
}

std::vector<CachedKernel> KernelCache::Tiers::entries() const {
  const std::scoped_lock lock(mutex_);
  std::vector<CachedKernel> all(recent_.begin(), recent_.end());
  for (const CacheFolder::File& file : folder_.files()) {
    if (by_key_.contains(file.key)) continue;
    if (auto entry = from_bytes(folder_.read(file.key).value_or(""), file.key))
      all.push_back(describe(std::move(*entry), file.size, file.last_used));
  }
  std::ranges::sort(all, std::greater(), &CachedKernel::last_access_time);
  return all;
}

CacheStatistics KernelCache::Tiers::statistics() const {
  const std::scoped_lock lock(mutex_);
  return statistics_;
}

void KernelCache::Tiers::clear() {
  const std::scoped_lock lock(mutex_);
  by_key_.clear();
  recent_.clear();
  statistics_.bytes_in_memory = 0;
  folder_.clear();
}

KernelCache::KernelCache(const std::string& folder, std::size_t capacity)
    : tiers_(std::make_unique<Tiers>(folder, capacity)) {}

KernelCache::~KernelCache() = default;

std::shared_ptr<const CompiledKernel> KernelCache::compile(const KernelRegistrationInfo& info,
                                                           std::string_view architecture,
                                                           const CompilationOptions& options) {
  return tiers_->get({info, architecture, options, default_nvrtc()});
}

std::string KernelCache::folder() const { return tiers_->folder().path(); }

std::vector<CachedKernel> KernelCache::entries() const { return tiers_->entries(); }

CacheStatistics KernelCache::statistics() const { return tiers_->statistics(); }

void KernelCache::clear() { tiers_->clear(); }

KernelCache& cache() {
  static auto& shared = *new KernelCache(configured_folder(), configured_capacity());
  return shared;
}

}  // namespace kiln::cuda
