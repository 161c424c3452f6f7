// NVIDIA's published limits for each architecture.
#include <kiln/cuda/launch_config.hpp>

#include "cuda/architecture.hpp"
#include "fail.hpp"

#include <algorithm>

namespace kiln::cuda {
namespace {

constexpr std::size_t kibibyte = 1024;

struct Multiprocessor {
  int architecture;
  int threads;
  int blocks;
  std::size_t shared_kibibytes;
};

constexpr Multiprocessor multiprocessors_by_architecture[] = {
    {75, 1024, 16, 64},   {80, 2048, 32, 164},  {86, 1536, 16, 100},  {87, 1536, 16, 164},
    {88, 1536, 16, 100},  {89, 1536, 24, 100},  {90, 2048, 32, 228},  {100, 2048, 32, 228},
    {103, 2048, 32, 228}, {110, 1536, 24, 228}, {120, 1536, 24, 100}, {121, 1536, 24, 100}};

}  // namespace

DeviceLimits DeviceLimits::of(std::string_view architecture) {
  const auto& table = multiprocessors_by_architecture;
  const ComputeCapability capability = parse_architecture(architecture);
  const auto* row = std::ranges::find(table, as_number(capability), &Multiprocessor::architecture);
  if (row == std::end(table)) {
    std::string known;
    for (const Multiprocessor& other : table) known += detail::concatenate(" sm_", other.architecture);
    detail::fail("the limits of ", architecture, " are unknown; ask a device for them, or name one of",
                 known);
  }
  DeviceLimits limits;
  limits.architecture = name_of(capability);
  limits.compute_capability = capability;
  limits.max_threads_per_multiprocessor = row->threads;
  limits.max_blocks_per_multiprocessor = row->blocks;
  limits.shared_memory_per_multiprocessor = row->shared_kibibytes * kibibyte;
  limits.reserved_shared_memory_per_block = capability.major >= 8 ? kibibyte : 0;
  limits.shared_memory_per_block_optin =
      limits.shared_memory_per_multiprocessor - limits.reserved_shared_memory_per_block;
  return limits;
}

}  // namespace kiln::cuda
