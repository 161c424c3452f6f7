#include "cuda/occupancy.hpp"

#include "fail.hpp"

#include <cuda_occupancy.h>

#include <algorithm>

namespace kiln::cuda {
namespace {

cudaOccDeviceProp describe(const DeviceLimits& limits) {
  cudaOccDeviceProp device;
  device.computeMajor = limits.compute_capability.major;
  device.computeMinor = limits.compute_capability.minor;
  device.maxThreadsPerBlock = limits.max_threads_per_block;
  device.maxThreadsPerMultiprocessor = limits.max_threads_per_multiprocessor;
  device.regsPerBlock = limits.registers_per_block;
  device.regsPerMultiprocessor = limits.registers_per_multiprocessor;
  device.warpSize = limits.warp_size;
  device.sharedMemPerBlock = limits.shared_memory_per_block;
  device.sharedMemPerMultiprocessor = limits.shared_memory_per_multiprocessor;
  device.numSms = std::max(limits.multiprocessors, 1);
  device.sharedMemPerBlockOptin = limits.shared_memory_per_block_optin;
  device.reservedSharedMemPerBlock = limits.reserved_shared_memory_per_block;
  return device;
}

/// For a GPU that is newer than the calculator: its own sizes under the allocation rules of sm_90.
cudaOccDeviceProp describe_as_sm_90(DeviceLimits limits) {
  const DeviceLimits known = DeviceLimits::of("sm_90");
  limits.compute_capability = known.compute_capability;
  for (auto size :
       {&DeviceLimits::shared_memory_per_multiprocessor, &DeviceLimits::shared_memory_per_block_optin})
    limits.*size = std::min(limits.*size, known.*size);
  return describe(limits);
}

}  // namespace

int resident_blocks(const KernelAttributes& kernel, const DeviceLimits& limits, int block_size,
                    std::size_t dynamic_shared_bytes) {
  if (kernel.shared_bytes + dynamic_shared_bytes > limits.shared_memory_per_block_optin) return 0;
  cudaOccFuncAttributes function;
  function.maxThreadsPerBlock = limits.max_threads_per_block;
  function.numRegs = kernel.registers;
  function.sharedSizeBytes = kernel.shared_bytes;
  function.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  function.maxDynamicSharedSizeBytes = limits.shared_memory_per_block_optin - kernel.shared_bytes;
  function.numBlockBarriers = 1;

  const cudaOccDeviceState state;
  cudaOccResult result{};
  const auto calculate = [&](const cudaOccDeviceProp& device) {
    return cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &function, &state, block_size,
                                                   dynamic_shared_bytes) == CUDA_OCC_SUCCESS;
  };
  if (!calculate(describe(limits)) && !calculate(describe_as_sm_90(limits)))
    detail::fail("cannot work out occupancy: the limits given for '", limits.architecture, "' are no GPU's");
  return std::min(result.activeBlocksPerMultiprocessor, limits.max_blocks_per_multiprocessor);
}

}  // namespace kiln::cuda
