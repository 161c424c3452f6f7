// Takes the place of all that needs the CUDA Toolkit's headers, in a build without them.
#include <kiln/cuda.hpp>
#include <kiln/cuda/compile_ahead.hpp>

#include "cuda/gpus.hpp"
#include "cuda/occupancy.hpp"
#include "fail.hpp"

namespace kiln::cuda {
namespace {

constexpr const char* reason = "Kiln was built without the CUDA Toolkit; install it and configure again";

}  // namespace

std::string why_no_gpu() { return reason; }
std::string why_no_nvrtc() { return reason; }

Device gpu(int index) { detail::fail("there is no usable device cuda:", index, ": ", reason); }
int gpu_count() { return 0; }
std::vector<Device> usable_gpus() { return {}; }
std::optional<Device> default_gpu() { return std::nullopt; }
bool copy_if_on_gpu(const void* /*from*/, void* /*to*/, std::size_t /*bytes*/) { return false; }
void refuse_gpu_memory(const detail::Call& /*call*/, const detail::DeviceDriver& /*host*/) {}

DeviceLimits DeviceLimits::of(Device /*device*/) { detail::fail(reason); }

int resident_blocks(const KernelAttributes& /*kernel*/, const DeviceLimits& /*limits*/, int /*block_size*/,
                    std::size_t /*dynamic_shared_bytes*/) {
  detail::fail(reason);
}

std::shared_ptr<const CompiledKernel> create_enhanced(Device /*device*/, std::string_view /*name*/,
                                                      std::string_view /*entry_point*/,
                                                      std::string_view /*image*/,
                                                      const CompilationOptions& /*options*/) {
  detail::fail(reason);
}

std::size_t compile_ahead(const AheadOfTime& /*job*/, const std::filesystem::path& /*file*/) {
  detail::fail(reason);
}

/// Nothing is ever compiled, so the cache stays empty.
class KernelCache::Tiers {};

KernelCache::KernelCache(const std::string& /*folder*/, std::size_t /*capacity*/) {}
KernelCache::~KernelCache() = default;
std::vector<CachedKernel> KernelCache::entries() const { return {}; }
std::string KernelCache::folder() const { return {}; }
CacheStatistics KernelCache::statistics() const { return {}; }
void KernelCache::clear() {}

std::shared_ptr<const CompiledKernel> KernelCache::compile(const KernelRegistrationInfo& /*info*/,
                                                           std::string_view /*architecture*/,
                                                           const CompilationOptions& /*options*/) {
  detail::fail(reason);
}

KernelCache& cache() {
  static auto& empty = *new KernelCache("", 0);
  return empty;
}

}  // namespace kiln::cuda
