// Finding functions, and naming errors.
#include "machine.hpp"

#include <dlfcn.h>

using namespace stand_in;

CUresult cuGetProcAddress(const char* symbol, void** function, int version, cuuint64_t /*flags*/,
                          CUdriverProcAddressQueryResult* /*status*/) {
  return serve(__func__, Needs::nothing, [&] {
    require(version <= settings().driver_version, CUDA_ERROR_INVALID_VALUE, "the version is too new");
    require(version == 12'000, CUDA_ERROR_NOT_SUPPORTED, "only the functions of CUDA 12.0 are here");
    // cuda.h has given each function that is defined here the name of its version.
    static void* const self = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    *function = dlsym(self, (std::string(symbol) + "_v2").c_str());
    if (*function == nullptr) *function = dlsym(self, symbol);
  });
}

CUresult cuGetErrorName(CUresult error, const char** name) {
#define NAME(error) \
  case error: *name = #error; return CUDA_SUCCESS
  switch (error) {
    NAME(CUDA_ERROR_INVALID_VALUE);
    NAME(CUDA_ERROR_OUT_OF_MEMORY);
    NAME(CUDA_ERROR_DEVICE_UNAVAILABLE);
    NAME(CUDA_ERROR_NO_DEVICE);
    NAME(CUDA_ERROR_INVALID_IMAGE);
    NAME(CUDA_ERROR_INVALID_CONTEXT);
    NAME(CUDA_ERROR_NO_BINARY_FOR_GPU);
    NAME(CUDA_ERROR_INVALID_PTX);
    NAME(CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
    NAME(CUDA_ERROR_INVALID_HANDLE);
    NAME(CUDA_ERROR_ILLEGAL_ADDRESS);
    NAME(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
    NAME(CUDA_ERROR_SYSTEM_DRIVER_MISMATCH);
    default: return CUDA_ERROR_INVALID_VALUE;
  }
#undef NAME
}

CUresult cuGetErrorString(CUresult /*error*/, const char** text) {
  *text = "from the stand-in driver";
  return CUDA_SUCCESS;
}
