// What an architecture allows, and how to launch a kernel well on it. None of it needs a GPU.
#pragma once

#include <kiln/compiled_kernel.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)
namespace kiln::cuda {

struct Dim3 {
  std::int64_t x = 1, y = 1, z = 1;

  friend bool operator==(const Dim3&, const Dim3&) = default;
};

/// The defaults hold on every architecture. Memory is in bytes.
struct DeviceLimits {
  static DeviceLimits of(Device device);
  /// From `sm_75` to `sm_121`.
  static DeviceLimits of(std::string_view architecture);

  std::string architecture;
  ComputeCapability compute_capability;
  int multiprocessors = 0;  ///< Zero where only the architecture is known.

  int warp_size = 32;
  int max_threads_per_block = 1024;
  Dim3 max_block = {1024, 1024, 64};
  Dim3 max_grid = {2'147'483'647, 65'535, 65'535};
  int max_threads_per_multiprocessor = 0;
  int max_blocks_per_multiprocessor = 0;

  int registers_per_block = 65'536;
  int registers_per_multiprocessor = 65'536;

  std::size_t shared_memory_per_block = std::size_t{48} << 10;
  std::size_t shared_memory_per_block_optin = 0;  ///< Every kernel that Kiln loads has opted in.
  std::size_t shared_memory_per_multiprocessor = 0;
  std::size_t reserved_shared_memory_per_block = 0;

  friend bool operator==(const DeviceLimits&, const DeviceLimits&) = default;
};

struct LaunchConfig {
  Dim3 grid;
  Dim3 block;
  std::size_t shared_bytes = 0;  ///< Dynamic: beyond what the kernel declares.
};

struct LaunchValidation {
  std::string reason;  ///< Names the limit that is broken; empty if none is.

  explicit operator bool() const { return reason.empty(); }
};

/// A one-dimensional launch of at least one block, with a thread for each element, whose block size
/// keeps the most threads resident.
LaunchConfig optimal_launch_config(const CompiledKernel& kernel, std::int64_t total_elements,
                                   const DeviceLimits& limits);

/// The most dynamic shared bytes for each block that cost no occupancy.
std::size_t recommended_shared_memory(const CompiledKernel& kernel, const DeviceLimits& limits,
                                      int block_size);

/// The share of a multiprocessor's threads that blocks of this size keep resident, from 0 to 1.
double occupancy(const CompiledKernel& kernel, const DeviceLimits& limits, int block_size);

LaunchValidation validate_launch_config(const LaunchConfig& config, const DeviceLimits& limits);
/// Also against the kernel's own largest block and shared memory.
LaunchValidation validate_launch_config(const LaunchConfig& config, const DeviceLimits& limits,
                                        const CompiledKernel& kernel);

std::vector<std::string> performance_hints(const DeviceLimits& limits);
/// The architecture's hints, then the kernel's.
std::vector<std::string> performance_hints(const DeviceLimits& limits, const CompiledKernel& kernel);

}  // namespace kiln::cuda
#pragma GCC visibility pop
