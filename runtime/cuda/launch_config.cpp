#include <kiln/cuda/launch_config.hpp>

#include "cuda/occupancy.hpp"
#include "fail.hpp"
#include "rounding.hpp"

#include <algorithm>
#include <cstdlib>
#include <ranges>

namespace kiln::cuda {
namespace {

using detail::concatenate;
using detail::divide_up;
using detail::fail;

/// Among sizes of equal occupancy: larger blocks wait longer for their slowest warp, and smaller ones
/// cost more to schedule.
constexpr int preferred_block_size = 256;

int largest_block(const CompiledKernel& kernel, const DeviceLimits& limits) {
  if (kernel.max_threads_per_block <= 0) return limits.max_threads_per_block;
  return std::min(kernel.max_threads_per_block, limits.max_threads_per_block);
}

std::string broken_axis(std::string_view what, const Dim3& size, const Dim3& largest) {
  for (const auto& [name, axis] : {std::pair('x', &Dim3::x), {'y', &Dim3::y}, {'z', &Dim3::z}}) {
    if (size.*axis < 1 || size.*axis > largest.*axis)
      return concatenate(what, '.', name, " is ", size.*axis, ", but must be from 1 to ", largest.*axis,
                         " (max_", what, '.', name, ')');
  }
  return {};
}

}  // namespace

BlockChoice choose_block_size(const CompiledKernel& kernel, const DeviceLimits& limits) {
  const auto merit = [](const BlockChoice& choice) {
    return std::pair(choice.resident_threads, -std::abs(choice.threads - preferred_block_size));
  };
  const int largest = largest_block(kernel, limits);
  const int step = std::max(std::min(limits.warp_size, largest), 1);
  BlockChoice best;
  for (int threads = step; threads <= largest; threads += step) {
    const BlockChoice choice{threads, threads * resident_blocks(kernel.attributes, limits, threads, 0)};
    if (merit(choice) > merit(best)) best = choice;
  }
  if (best.resident_threads == 0)
    fail("no block of '", kernel.name, "' fits ", limits.architecture, ": it uses ",
         kernel.attributes.registers, " registers and ", kernel.attributes.shared_bytes,
         " bytes of shared memory");
  return best;
}

LaunchConfig optimal_launch_config(const CompiledKernel& kernel, std::int64_t total_elements,
                                   const DeviceLimits& limits) {
  if (total_elements < 0) fail("cannot configure a launch of ", total_elements, " elements");
  const std::int64_t elements = std::max<std::int64_t>(total_elements, 1);
  const std::int64_t fullest = choose_block_size(kernel, limits).threads;
  // A small launch is spread over the multiprocessors instead.
  const std::int64_t share = std::min(divide_up(elements, std::max(limits.multiprocessors, 1)), fullest);
  const std::int64_t block = std::min(detail::round_up(share, limits.warp_size), fullest);
  const LaunchConfig config{.grid = {divide_up(elements, block)}, .block = {block}};
  if (const auto valid = validate_launch_config(config, limits); !valid)
    fail("one launch cannot cover ", total_elements, " elements: ", valid.reason);
  return config;
}

double occupancy(const CompiledKernel& kernel, const DeviceLimits& limits, int block_size) {
  const auto threads = static_cast<double>(detail::round_up(block_size, limits.warp_size));
  return threads * resident_blocks(kernel.attributes, limits, block_size, 0) /
         limits.max_threads_per_multiprocessor;
}

std::size_t recommended_shared_memory(const CompiledKernel& kernel, const DeviceLimits& limits,
                                      int block_size) {
  const auto blocks_with = [&](std::size_t bytes) {
    return resident_blocks(kernel.attributes, limits, block_size, bytes);
  };
  if (const auto valid = validate_launch_config({.grid = {}, .block = {block_size}}, limits, kernel); !valid)
    fail("'", kernel.name, "' cannot run in blocks of ", block_size, ": ", valid.reason);
  const int most = blocks_with(0);
  if (most == 0) fail("a block of ", block_size, " threads of '", kernel.name, "' has too few registers");
  const auto sizes = std::views::iota(std::size_t{0}, limits.shared_memory_per_block_optin + 2);
  return *std::ranges::partition_point(sizes, [&](std::size_t bytes) { return blocks_with(bytes) == most; }) -
         1;
}

LaunchValidation validate_launch_config(const LaunchConfig& config, const DeviceLimits& limits,
                                        const CompiledKernel& kernel) {
  if (auto reason = broken_axis("block", config.block, limits.max_block); !reason.empty()) return {reason};
  if (auto reason = broken_axis("grid", config.grid, limits.max_grid); !reason.empty()) return {reason};
  const std::int64_t threads = config.block.x * config.block.y * config.block.z;
  if (const int largest = largest_block(kernel, limits); threads > largest)
    return {concatenate("a block has ", threads, " threads, but ",
                        largest < limits.max_threads_per_block ? "the kernel" : limits.architecture,
                        " allows ", largest, " threads per block (max_threads_per_block)")};
  const std::size_t limit = limits.shared_memory_per_block_optin;
  const std::size_t declared = kernel.required_shared_memory;
  if (declared > limit || config.shared_bytes > limit - declared)
    return {concatenate("a block asks for ", config.shared_bytes, " bytes of shared memory",
                        declared == 0 ? "" : concatenate(" besides the kernel's own ", declared), ", but ",
                        limits.architecture, " allows ", limit, " (shared_memory_per_block_optin)")};
  return {};
}

LaunchValidation validate_launch_config(const LaunchConfig& config, const DeviceLimits& limits) {
  return validate_launch_config(config, limits, CompiledKernel{});
}

}  // namespace kiln::cuda
