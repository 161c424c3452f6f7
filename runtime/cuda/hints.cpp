// Advice that follows from an architecture's limits and a kernel's attributes.
#include <kiln/cuda/launch_config.hpp>

#include "cuda/architecture.hpp"
#include "cuda/occupancy.hpp"
#include "fail.hpp"

#include <algorithm>

namespace kiln::cuda {
namespace {

using detail::concatenate;

constexpr int register_granularity = 8;

bool has_slow_doubles(const DeviceLimits& limits) {
  constexpr int architectures[] = {75, 86, 87, 89, 120, 121};
  return std::ranges::count(architectures, as_number(limits.compute_capability)) != 0;
}

int registers_at_full_occupancy(const DeviceLimits& limits) {
  const int registers = limits.registers_per_multiprocessor / limits.max_threads_per_multiprocessor;
  return registers / register_granularity * register_granularity;
}

int percent_occupied(const DeviceLimits& limits, int resident_threads) {
  return 100 * resident_threads / limits.max_threads_per_multiprocessor;
}

}  // namespace

std::vector<std::string> performance_hints(const DeviceLimits& limits) {
  const int threads = limits.max_threads_per_multiprocessor;
  const int blocks = limits.max_blocks_per_multiprocessor;
  if (threads <= 0 || blocks <= 0 || limits.max_threads_per_block <= 0)
    detail::fail("these limits are no GPU's; take them from DeviceLimits::of");
  std::vector hints = {
      concatenate("Make a block a multiple of ", limits.warp_size,
                  " threads, and let neighbouring threads access neighbouring addresses."),
      concatenate("A multiprocessor of ", limits.architecture, " holds ", threads, " threads in at most ",
                  blocks, " blocks, so blocks of fewer than ", threads / blocks, " threads cannot fill it."),
      concatenate("Full occupancy leaves each thread ", registers_at_full_occupancy(limits), " registers."),
      concatenate("A block may use ", limits.shared_memory_per_block_optin >> 10,
                  " KiB of shared memory; what lies beyond ", limits.shared_memory_per_block >> 10,
                  " KiB must be sized at launch.")};
  if (const int unused = threads % limits.max_threads_per_block; unused != 0)
    hints.push_back(concatenate("Blocks of ", limits.max_threads_per_block, " threads reach only ",
                                percent_occupied(limits, threads - unused), "% occupancy."));
  if (has_slow_doubles(limits))
    hints.emplace_back("Arithmetic on double is at least 32 times slower than on float.");
  return hints;
}

std::vector<std::string> performance_hints(const DeviceLimits& limits, const CompiledKernel& kernel) {
  std::vector<std::string> hints = performance_hints(limits);
  const auto add = [&](const auto&... parts) {
    hints.push_back(concatenate("'", kernel.name, "' ", parts...));
  };
  const KernelAttributes& uses = kernel.attributes;
  const auto occupancy_with = [&](const KernelAttributes& attributes) {
    CompiledKernel imagined;
    imagined.name = kernel.name;
    imagined.max_threads_per_block = kernel.max_threads_per_block;
    imagined.attributes = attributes;
    return percent_occupied(limits, choose_block_size(imagined, limits).resident_threads);
  };
  const int unhindered = occupancy_with({});
  if (const int percent = occupancy_with({.registers = uses.registers}); percent < unhindered)
    add("uses ", uses.registers, " registers for each thread, which hold occupancy to ", percent,
        "%; max_registers trades them for spills.");
  if (const int percent = occupancy_with({.shared_bytes = uses.shared_bytes}); percent < unhindered)
    add("uses ", uses.shared_bytes, " bytes of shared memory for each block, which hold occupancy to ",
        percent, "%.");
  if (uses.local_bytes != 0)
    add("keeps ", uses.local_bytes,
        " bytes for each thread in slow local memory: spilled registers, or arrays indexed at run time.");
  if (has_slow_doubles(limits) && kernel.ptx.find(".f64") != std::string::npos)
    add("uses double; look for literals that lack an f.");
  return hints;
}

}  // namespace kiln::cuda
