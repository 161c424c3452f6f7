#include "cuda/context.hpp"

#include "cuda/architecture.hpp"
#include "fail.hpp"

#include <array>
#include <tuple>
#include <utility>

namespace kiln::cuda {
namespace {

int attribute_of(CUdevice device, CUdevice_attribute attribute) {
  int value = 0;
  api().get_device_attribute(&value, attribute, device);
  return value;
}

DeviceLimits limits_of(CUdevice device) {
  const auto number = [&](CUdevice_attribute attribute) { return attribute_of(device, attribute); };
  const auto bytes = [&](CUdevice_attribute attribute) {
    return static_cast<std::size_t>(number(attribute));
  };
  const ComputeCapability capability = {number(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                                        number(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)};
  return {
      .architecture = name_of(capability),
      .compute_capability = capability,
      .multiprocessors = number(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
      .warp_size = number(CU_DEVICE_ATTRIBUTE_WARP_SIZE),
      .max_threads_per_block = number(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
      .max_block = {number(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X), number(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
                    number(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)},
      .max_grid = {number(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X), number(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
                   number(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)},
      .max_threads_per_multiprocessor = number(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
      .max_blocks_per_multiprocessor = number(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
      .registers_per_block = number(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK),
      .registers_per_multiprocessor = number(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR),
      .shared_memory_per_block = bytes(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK),
      .shared_memory_per_block_optin = bytes(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
      .shared_memory_per_multiprocessor = bytes(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
      .reserved_shared_memory_per_block = bytes(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK)};
}

/// Kiln's own, since the settings of the default pool belong to the program.
CUmemoryPool create_pool(const GpuProperties& gpu) {
  CUmemPoolProps properties{};
  properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  properties.location.id = gpu.ordinal;
  CUmemoryPool pool = nullptr;
  api().create_pool(&pool, &properties);
  // By default every synchronisation hands all free memory back, and the next launch pays to map it again.
  cuuint64_t kept_bytes = gpu.memory_bytes / 4;
  api().set_pool_attribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &kept_bytes);
  return pool;
}

}  // namespace

GpuProperties GpuProperties::of(int ordinal) {
  CUdevice device = 0;
  api().get_device(&device, ordinal);
  std::array<char, 256> model{};
  api().get_device_name(model.data(), model.size() - 1, device);
  std::size_t memory_bytes = 0;
  api().get_device_memory(&memory_bytes, device);
  return {.ordinal = ordinal,
          .device = device,
          .name = detail::concatenate("cuda:", ordinal, " (", model.data(), ')'),
          .limits = limits_of(device),
          .memory_bytes = memory_bytes,
          .has_memory_pools = attribute_of(device, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED) != 0};
}

Context::Scope::Scope(const Context& context) { api_.push_context(context.handle_); }

Context::Scope::~Scope() {
  CUcontext popped = nullptr;
  std::ignore = api_.pop_context.attempt(&popped);
}

Context::Context(GpuProperties gpu) : gpu_(std::move(gpu)) {
  api().retain_primary_context(&handle_, gpu_.device);
  const Scope scope(*this);
  if (gpu_.has_memory_pools) pool_ = create_pool(gpu_);
}

CUdeviceptr Context::allocate(std::size_t bytes, CUstream stream) const {
  CUdeviceptr memory = 0;
  const auto attempt = [&] {
    if (bytes > gpu_.memory_bytes) return CUDA_ERROR_OUT_OF_MEMORY;
    return pool_ != nullptr ? api().allocate_from_pool.attempt(&memory, bytes, pool_, stream)
                            : api().allocate.attempt(&memory, bytes);
  };
  CUresult result = attempt();
  if (result == CUDA_ERROR_OUT_OF_MEMORY && pool_ != nullptr) {
    // Memory that was freed may still be waiting in other streams, or lie in the pool in pieces.
    api().synchronize_context();
    api().trim_pool(pool_, 0);
    result = attempt();
  }
  if (result == CUDA_ERROR_OUT_OF_MEMORY)
    detail::fail("out of memory: cannot allocate ", bytes, " bytes on ", gpu_.name, ", which has ",
                 gpu_.memory_bytes, " in all");
  api().library.check(result, "allocating GPU memory");
  return memory;
}

void Context::free(CUdeviceptr memory, CUstream stream) const {
  if (pool_ != nullptr) {
    api().free_to_pool(memory, stream);
  } else {
    std::ignore = api().synchronize_stream.attempt(stream);
    api().free(memory);
  }
}

}  // namespace kiln::cuda
