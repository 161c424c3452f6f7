// Large copies from and to pageable memory. The driver would pass them through a pinned buffer too, but on
// one thread, which is several times slower than the bus.
#pragma once

#include "cuda/lane.hpp"

#include <span>

namespace kiln::cuda {

/// These are queued like the lane's own, and may also wait for it.
void upload_pageable(const Lane& lane, std::span<const std::byte> from, CUdeviceptr to);
void download_pageable(const Lane& lane, CUdeviceptr from, std::span<std::byte> to);

}  // namespace kiln::cuda
