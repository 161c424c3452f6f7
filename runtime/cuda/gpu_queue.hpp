#pragma once

#include "cuda/gpu.hpp"
#include "queue.hpp"

#include <memory>

namespace kiln::cuda {

/// Over a new stream, which like one from `cudaStreamCreate` is ordered with the legacy default stream.
std::unique_ptr<detail::Queue> open_gpu_queue(Gpu& gpu);

/// Over the caller's stream. Throws unless that is of the GPU's primary context.
std::unique_ptr<detail::Queue> wrap_gpu_queue(Gpu& gpu, CUstream native);

}  // namespace kiln::cuda
