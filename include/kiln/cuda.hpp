// Compiling and loading for NVIDIA GPUs by hand. Launches need none of this.
#pragma once

#include <kiln/compiled_kernel.hpp>
#include <kiln/cuda/cache.hpp>
#include <kiln/cuda/launch_config.hpp>

#include <cstddef>
#include <memory>
#include <ranges>
#include <span>
#include <string>
#include <string_view>

#pragma GCC visibility push(default)
namespace kiln::cuda {

using kiln::CachedKernel;
using kiln::CompilationOptions;
using kiln::CompiledKernel;
using kiln::ManagedCompiledKernel;

/// Why `compile` cannot work; empty if it can.
std::string why_no_nvrtc();
inline bool nvrtc_available() { return why_no_nvrtc().empty(); }

/// How many GPUs the driver sees, usable or not; zero without a driver.
int gpu_count();

/// Why no GPU is usable; empty if one is.
std::string why_no_gpu();

/// Compiles with NVRTC, through the cache; needs no GPU. Gives a cubin for an architecture such as
/// `sm_90` that NVRTC knows, and PTX alone for a newer one or for one such as `compute_90`.
inline std::shared_ptr<const CompiledKernel> compile(const KernelRegistrationInfo& info,
                                                     std::string_view architecture,
                                                     const CompilationOptions& options = {}) {
  return cache().compile(info, architecture, options);
}

/// Loads PTX or a cubin from elsewhere, reads its attributes, and sets its shared-memory opt-in and cache
/// preference. `options` steer the driver's compiler for PTX, which has no `fast_math` or `extra_flags`.
std::shared_ptr<const CompiledKernel> create_enhanced(Device device, std::string_view name,
                                                      std::string_view entry_point, std::string_view image,
                                                      const CompilationOptions& options = {});

template <std::ranges::contiguous_range Image>
  requires(sizeof(std::ranges::range_value_t<Image>) == 1)
std::shared_ptr<const CompiledKernel> create_enhanced(Device device, std::string_view name,
                                                      std::string_view entry_point, const Image& image,
                                                      const CompilationOptions& options = {}) {
  const std::string_view bytes(reinterpret_cast<const char*>(std::data(image)), std::size(image));
  return create_enhanced(device, name, entry_point, bytes, options);
}

}  // namespace kiln::cuda
#pragma GCC visibility pop
