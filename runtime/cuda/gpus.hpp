// All that the rest of the runtime knows of CUDA.
#pragma once

#include <kiln/device.hpp>

#include <cstddef>
#include <vector>

namespace kiln::cuda {

/// Throws, saying why, if that GPU is absent or unusable.
Device gpu(int index);

/// In order. Opens no more GPUs than it takes to find `at_most`, since each context costs memory.
std::vector<Device> usable_gpus(std::size_t at_most);

/// False, having done nothing, if both ranges are host memory. They may overlap.
bool copy_if_on_gpu(const void* from, void* to, std::size_t bytes);

/// Throws if an argument lies where `host` cannot reach it. Next to free while no GPU is open.
void refuse_gpu_memory(const detail::Call& call, const detail::DeviceDriver& host);

}  // namespace kiln::cuda
