#pragma once

#include <kiln/cuda/launch_config.hpp>

#include <cstddef>

namespace kiln::cuda {

/// How many blocks one multiprocessor holds at once; zero if a block cannot run.
int resident_blocks(const KernelAttributes& kernel, const DeviceLimits& limits, int block_size,
                    std::size_t dynamic_shared_bytes);

}  // namespace kiln::cuda
