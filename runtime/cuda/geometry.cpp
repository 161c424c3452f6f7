#include "cuda/geometry.hpp"

#include "rounding.hpp"

#include <bit>

namespace kiln::cuda {
namespace {

using detail::divide_up;

/// As long in X as the extent allows, so that its accesses coalesce and few of its threads idle.
Size3 warp_shape(const Size3& extent, std::int64_t warp_size) {
  Size3 warp{};
  std::int64_t left = warp_size;
  for (int axis = 0; axis < 3; ++axis) {
    warp[axis] = static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(std::min(extent[axis], left)));
    left /= warp[axis];
  }
  warp[0] *= left;
  return warp;
}

/// Stacks warps in Y first, since neighbouring rows share what they read.
Size3 block_shape(const Size3& extent, int threads, const DeviceLimits& limits) {
  Size3 block = warp_shape(extent, limits.warp_size);
  const Size3 largest = as_size(limits.max_block);
  std::int64_t warps = std::max(threads / limits.warp_size, 1);
  for (const int axis : {1, 0, 2}) {
    const std::int64_t count =
        std::min({warps, divide_up(extent[axis], block[axis]), largest[axis] / block[axis]});
    block[axis] *= count;
    warps /= count;
  }
  return block;
}

/// The shape of a block decides the order of a reduction over several axes.
int threads_for(const detail::Call& call, int block_size) {
  return call.code().has_reduction() ? detail::usual_block_size : block_size;
}

}  // namespace

Geometry Geometry::of(const detail::Call& call, int block_size, const DeviceLimits& limits) {
  const Size3& extent = call.extent().size;
  if (std::ranges::count(extent, 0) != 0) return {};
  if (!call.info().is_parallel) return {.blocks = {1, 1, 1}};
  const auto& [x, y, z] = call.code().group;
  Geometry geometry{.block = call.code().uses_groups
                                 ? Size3{x, y, z}
                                 : block_shape(extent, threads_for(call, block_size), limits)};
  std::ranges::transform(extent, geometry.block, geometry.blocks.begin(), divide_up);
  return geometry;
}

Geometry Geometry::of(const detail::Call& call, const detail::CudaVariant& variant, int block_size,
                      const DeviceLimits& limits) {
  if (variant.largest_block[0] == 0) {
    Geometry geometry = of(call, block_size, limits);
    geometry.blocks[0] = divide_up(geometry.blocks[0], std::int64_t{variant.items[0]});
    return geometry;
  }
  const auto& [x, y, z] = call.extent().size;
  const std::array block = variant.block_of(threads_for(call, block_size));
  const auto blocks = [&](int axis, std::int64_t items) {
    return divide_up(items, std::int64_t{block[axis]} * variant.items[axis]);
  };
  return {{block[0], block[1], 1}, {blocks(0, x), blocks(1, y), z}};
}

}  // namespace kiln::cuda
