// The CUDA driver, loaded at run time.
#pragma once

#include "cuda/shared_library.hpp"
#include "cuda/version.hpp"

#include <cuda.h>
#include <cudaTypedefs.h>

#include <string>

namespace kiln::cuda {

class DriverLibrary {
 public:
  DriverLibrary();

  /// A function as CUDA 12.0 declared it, by its name without a version. Throws if there is none.
  [[nodiscard]] void* find(const char* name) const;
  /// Names a failure, and says what can be done about it.
  [[nodiscard]] std::string explain(CUresult result) const;
  void check(CUresult result, const char* function) const;

 private:
  SharedLibrary library_;
};

template <class Pointer>
class DriverFunction;

template <class... Parameters>
class DriverFunction<CUresult (*)(Parameters...)> {
 public:
  DriverFunction(const DriverLibrary& library, const char* name)
      : library_(&library),
        name_(name),
        function_(reinterpret_cast<decltype(function_)>(library.find(name))) {}

  /// Throws unless it succeeds.
  void operator()(Parameters... arguments) const { library_->check(attempt(arguments...), name_); }
  [[nodiscard]] CUresult attempt(Parameters... arguments) const { return function_(arguments...); }

 private:
  const DriverLibrary* library_;
  const char* name_;
  CUresult (*function_)(Parameters...);
};

/// Each type is the newest version of its function that CUDA 12.0 had.
struct Api {
  DriverLibrary library;

#define KILN_DRIVER_FUNCTION(member, name, version) \
  DriverFunction<PFN_##name##_v##version> member { library, #name }
  KILN_DRIVER_FUNCTION(init, cuInit, 2000);
  KILN_DRIVER_FUNCTION(get_version, cuDriverGetVersion, 2020);
  KILN_DRIVER_FUNCTION(count_devices, cuDeviceGetCount, 2000);
  KILN_DRIVER_FUNCTION(get_device, cuDeviceGet, 2000);
  KILN_DRIVER_FUNCTION(get_device_name, cuDeviceGetName, 2000);
  KILN_DRIVER_FUNCTION(get_device_memory, cuDeviceTotalMem, 3020);
  KILN_DRIVER_FUNCTION(get_device_attribute, cuDeviceGetAttribute, 2000);

  KILN_DRIVER_FUNCTION(retain_primary_context, cuDevicePrimaryCtxRetain, 7000);
  KILN_DRIVER_FUNCTION(push_context, cuCtxPushCurrent, 4000);
  KILN_DRIVER_FUNCTION(pop_context, cuCtxPopCurrent, 4000);
  KILN_DRIVER_FUNCTION(synchronize_context, cuCtxSynchronize, 2000);

  KILN_DRIVER_FUNCTION(create_stream, cuStreamCreate, 2000);
  KILN_DRIVER_FUNCTION(destroy_stream, cuStreamDestroy, 4000);
  KILN_DRIVER_FUNCTION(get_stream_context, cuStreamGetCtx, 9020);
  KILN_DRIVER_FUNCTION(synchronize_stream, cuStreamSynchronize, 2000);

  KILN_DRIVER_FUNCTION(allocate, cuMemAlloc, 3020);
  KILN_DRIVER_FUNCTION(free, cuMemFree, 3020);
  KILN_DRIVER_FUNCTION(allocate_pinned, cuMemHostAlloc, 2020);
  KILN_DRIVER_FUNCTION(create_pool, cuMemPoolCreate, 11020);
  KILN_DRIVER_FUNCTION(set_pool_attribute, cuMemPoolSetAttribute, 11020);
  KILN_DRIVER_FUNCTION(trim_pool, cuMemPoolTrimTo, 11020);
  KILN_DRIVER_FUNCTION(allocate_from_pool, cuMemAllocFromPoolAsync, 11020);
  KILN_DRIVER_FUNCTION(free_to_pool, cuMemFreeAsync, 11020);
  KILN_DRIVER_FUNCTION(get_pointer_attributes, cuPointerGetAttributes, 7000);

  KILN_DRIVER_FUNCTION(upload, cuMemcpyHtoDAsync, 3020);
  KILN_DRIVER_FUNCTION(download, cuMemcpyDtoHAsync, 3020);
  KILN_DRIVER_FUNCTION(copy_within, cuMemcpyDtoDAsync, 3020);
  KILN_DRIVER_FUNCTION(copy_between, cuMemcpyPeerAsync, 4000);
  KILN_DRIVER_FUNCTION(set_bytes, cuMemsetD8Async, 3020);
  KILN_DRIVER_FUNCTION(set_words, cuMemsetD32Async, 3020);

  KILN_DRIVER_FUNCTION(load_module, cuModuleLoadDataEx, 2010);
  KILN_DRIVER_FUNCTION(unload_module, cuModuleUnload, 2000);
  KILN_DRIVER_FUNCTION(get_function, cuModuleGetFunction, 2000);
  KILN_DRIVER_FUNCTION(get_function_attribute, cuFuncGetAttribute, 2020);
  KILN_DRIVER_FUNCTION(set_function_attribute, cuFuncSetAttribute, 9000);
  KILN_DRIVER_FUNCTION(set_cache_preference, cuFuncSetCacheConfig, 3000);
  KILN_DRIVER_FUNCTION(launch, cuLaunchKernel, 4000);
#undef KILN_DRIVER_FUNCTION
};

/// Loads the driver on first use, without starting it. Throws if it is missing or broken, and in a
/// process that was forked after it had started.
const Api& api();

/// The same, and starts it.
const Api& started_api();

/// Null unless Kiln or the program has loaded the driver already, and this process may call it.
const Api* api_if_loaded();

CudaVersion driver_version();

inline CUdeviceptr device_address(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

}  // namespace kiln::cuda
