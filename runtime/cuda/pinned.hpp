// Copies between a GPU and host memory. Large ones of pageable memory go through a pinned buffer, which all
// the CPU's threads fill or empty.
#pragma once

#include "cuda/lane.hpp"

#include <span>

namespace kiln::cuda {

/// These are queued like the lane's own, and may also wait for it.
void upload_pageable(const Lane& lane, std::span<const std::byte> from, CUdeviceptr to);
void download_pageable(const Lane& lane, CUdeviceptr from, std::span<std::byte> to);

}  // namespace kiln::cuda
