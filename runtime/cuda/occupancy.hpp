#pragma once

#include <kiln/cuda/launch_config.hpp>

#include <cstddef>

namespace kiln::cuda {

/// How many blocks one multiprocessor holds at once; zero if a block cannot run.
int resident_blocks(const KernelAttributes& kernel, const DeviceLimits& limits, int block_size,
                    std::size_t dynamic_shared_bytes);

struct BlockChoice {
  int threads = 0;           ///< A whole number of warps, unless the kernel allows less than one.
  int resident_threads = 0;  ///< On one multiprocessor.
};

/// The block size that keeps the most threads resident. Throws if no block of the kernel can run.
BlockChoice choose_block_size(const CompiledKernel& kernel, const DeviceLimits& limits);

}  // namespace kiln::cuda
