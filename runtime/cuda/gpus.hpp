// All that the rest of the runtime knows of CUDA.
#pragma once

#include <kiln/device.hpp>

#include <cstddef>
#include <optional>
#include <vector>

namespace kiln::cuda {

/// Throws, saying why, if that GPU is absent or unusable.
Device gpu(int index);

/// In order. Opens them all.
std::vector<Device> usable_gpus();

/// The first usable GPU, or for ranks that share a node, each in turn. Opens no more GPUs than it takes
/// to find it, since each context costs memory.
std::optional<Device> default_gpu();

/// False, having done nothing, if both ranges are host memory. They may overlap.
bool copy_if_on_gpu(const void* from, void* to, std::size_t bytes);

/// Throws if an argument lies where `host` cannot reach it. Next to free while no GPU is open.
void refuse_gpu_memory(const detail::Call& call, const detail::DeviceDriver& host);

}  // namespace kiln::cuda
