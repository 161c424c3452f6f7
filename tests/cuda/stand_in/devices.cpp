// GPUs and their contexts.
#include "machine.hpp"

#include <cstdio>

namespace stand_in {
namespace {

struct Multiprocessor {
  int threads, blocks, shared_bytes;
};

/// An architecture that does not exist yet gets more shared memory than any that does.
Multiprocessor multiprocessor_of(int architecture) {
  switch (architecture) {
    case 75: return {1024, 16, 64 << 10};
    case 90: return {2048, 32, 228 << 10};
    case 120: return {1536, 24, 100 << 10};
    default: return {2048, 32, 256 << 10};
  }
}

}  // namespace

CUctx_st& gpu_at(CUdevice ordinal) {
  require(ordinal >= 0 && ordinal < std::ssize(machine().gpus), CUDA_ERROR_INVALID_DEVICE, "no such device");
  return machine().gpus[ordinal];
}

int attribute_of(const CUctx_st& gpu, CUdevice_attribute attribute) {
  const auto [threads, blocks, shared_bytes] = multiprocessor_of(gpu.architecture);
  const int reserved_bytes = gpu.architecture >= 80 ? 1024 : 0;
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return gpu.architecture / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return gpu.architecture % 10;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return 8;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE: return 32;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y: return 1024;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z: return 64;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X: return 2'147'483'647;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z: return 65'535;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: return threads;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR: return blocks;
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR: return 65'536;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK: return 48 << 10;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return shared_bytes - reserved_bytes;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR: return shared_bytes;
    case CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK: return reserved_bytes;
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED: return settings().has_memory_pools ? 1 : 0;
    default: throw Refusal{CUDA_ERROR_NOT_SUPPORTED};
  }
}

}  // namespace stand_in

using namespace stand_in;

CUresult cuDeviceGetCount(int* count) {
  return serve(__func__, Needs::init, [&] { *count = static_cast<int>(machine().gpus.size()); });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return serve(__func__, Needs::init, [&] { *device = gpu_at(ordinal).ordinal; });
}

CUresult cuDeviceGetName(char* name, int length, CUdevice device) {
  return serve(__func__, Needs::init,
               [&] { std::snprintf(name, length, "stand-in for sm_%d", gpu_at(device).architecture); });
}

CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice /*device*/) {
  return serve(__func__, Needs::init, [&] { *bytes = settings().memory_bytes; });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return serve(__func__, Needs::init, [&] { *value = attribute_of(gpu_at(device), attribute); });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return serve(__func__, Needs::init, [&] {
    *context = &gpu_at(device);
    (*context)->is_retained = true;
  });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return serve(__func__, Needs::init, [&] {
    require(context != nullptr && context->is_retained, CUDA_ERROR_INVALID_CONTEXT, "no such context");
    context_stack().push_back(context);
  });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  return serve(__func__, Needs::init, [&] {
    require(!context_stack().empty(), CUDA_ERROR_INVALID_CONTEXT, "there is no context to pop");
    if (context != nullptr) *context = &current();
    context_stack().pop_back();
  });
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return serve(__func__, Needs::init, [&] { *context = context_stack().empty() ? nullptr : &current(); });
}

CUresult cuCtxSynchronize() {
  return serve(__func__, Needs::context, [] { finish_all_work(current()); });
}
