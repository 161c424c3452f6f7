// How a call's extent becomes blocks and grids.
#pragma once

#include <kiln/cuda/launch_config.hpp>
#include <kiln/detail/call.hpp>

#include "size3.hpp"

#include <algorithm>
#include <cstdint>

namespace kiln::cuda {

using detail::Size3;

constexpr Size3 as_size(const Dim3& size) { return {size.x, size.y, size.z}; }
constexpr Dim3 as_dim(const Size3& size) { return {size[0], size[1], size[2]}; }

struct Geometry {
  /// The same for every run of a call on one kind of GPU, so that reductions keep their bits.
  static Geometry of(const detail::Call& call, int block_size, const DeviceLimits& limits);

  static Geometry of(const detail::Call& call, const detail::CudaVariant& variant, int block_size,
                     const DeviceLimits& limits);

  [[nodiscard]] std::int64_t block_count() const { return detail::volume(blocks); }

  /// Cuts the blocks into grids that the GPU accepts, and calls `visit(first_block, grid)` for each.
  template <class Visit>
  void for_each_grid(const DeviceLimits& limits, const Visit& visit) const {
    const Size3 most = as_size(limits.max_grid);
    Size3 first{};
    const auto length = [&](int axis) { return std::min(most[axis], blocks[axis] - first[axis]); };
    for (first[2] = 0; first[2] < blocks[2]; first[2] += most[2])
      for (first[1] = 0; first[1] < blocks[1]; first[1] += most[1])
        for (first[0] = 0; first[0] < blocks[0]; first[0] += most[0])
          visit(first, Size3{length(0), length(1), length(2)});
  }

  Size3 block = {1, 1, 1};
  Size3 blocks = {};  ///< Of the whole launch; all zero for an empty one.
};

}  // namespace kiln::cuda
