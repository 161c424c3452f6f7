#pragma once

#include <kiln/cuda/launch_config.hpp>

#include <cstdint>

namespace kiln::cuda {

struct BlockChoice {
  int threads = 0;           ///< A whole number of warps, unless the kernel allows less than one.
  int resident_threads = 0;  ///< On one multiprocessor.
};

/// The block size that keeps the most threads resident. Throws if no block of the kernel can run.
BlockChoice choose_block_size(const CompiledKernel& kernel, const DeviceLimits& limits);

}  // namespace kiln::cuda
