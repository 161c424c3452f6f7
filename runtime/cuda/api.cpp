#include "cuda/api.hpp"

#include "cuda/attempted.hpp"
#include "fail.hpp"
#include "fork.hpp"

#include <link.h>

#include <atomic>
#include <string_view>

namespace kiln::cuda {
namespace {

using detail::concatenate;
using detail::fail;

constexpr int interface_version = 12'000;
constexpr int never = -1;

std::atomic<int> started_at_depth = never;

bool is_inherited() {
  const int depth = started_at_depth.load(std::memory_order_relaxed);
  return depth != never && depth != detail::fork_depth();
}

bool is_driver_mapped() {
  const auto is_driver = [](dl_phdr_info* object, std::size_t, void*) -> int {
    return std::string_view(object->dlpi_name).find("/libcuda.so") != std::string_view::npos ? 1 : 0;
  };
  return dl_iterate_phdr(is_driver, nullptr) != 0;
}

std::string_view advice_on(CUresult result) {
  switch (result) {
    case CUDA_ERROR_STUB_LIBRARY:
      return "; this libcuda.so.1 is the toolkit's stub for linking, not a driver";
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
      return "; the driver is older than the compiler that made this PTX";
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_LAUNCH_FAILED:
      return "; a kernel faulted, in this launch or an earlier one, and only a new process can use this GPU "
             "again";
    default: return "";
  }
}

}  // namespace

DriverLibrary::DriverLibrary() : library_("libcuda.so.1") {}

void* DriverLibrary::find(const char* name) const {
  void* function = nullptr;
  const auto get_address = library_.symbol<PFN_cuGetProcAddress_v12000>("cuGetProcAddress_v2");
  check(get_address(name, &function, interface_version, CU_GET_PROC_ADDRESS_LEGACY_STREAM, nullptr),
        "cuGetProcAddress");
  if (function == nullptr) fail("the CUDA driver lacks ", name);
  return function;
}

std::string DriverLibrary::explain(CUresult result) const {
  const char* name = nullptr;  // A stub leaves these as they are.
  const char* meaning = nullptr;
  library_.symbol<PFN_cuGetErrorName_v6000>("cuGetErrorName")(result, &name);
  library_.symbol<PFN_cuGetErrorString_v6000>("cuGetErrorString")(result, &meaning);
  if (name == nullptr || meaning == nullptr) return concatenate("CUDA error ", result, advice_on(result));
  return concatenate(name, " (", meaning, ')', advice_on(result));
}

void DriverLibrary::check(CUresult result, const char* function) const {
  if (result != CUDA_SUCCESS) fail(function, " gave ", explain(result));
}

const Api& api() {
  if (is_inherited())
    fail(
        "CUDA was started before this process was forked, and cannot be used in the child; use "
        "Device::cpu(), or fork before the first use of a GPU");
  static auto& loaded = *new Attempted<Api>;
  return loaded.get([] { return std::make_unique<Api>(); });
}

const Api& started_api() {
  const Api& driver = api();
  driver.init(0);
  started_at_depth = detail::fork_depth();
  return driver;
}

const Api* api_if_loaded() try {
  if (is_inherited() || (started_at_depth == never && !is_driver_mapped())) return nullptr;
  return &api();
} catch (const Error&) {
  return nullptr;
}

CudaVersion driver_version() {
  int number = 0;
  api().get_version(&number);
  return {number / 1000, number % 1000 / 10};
}

}  // namespace kiln::cuda
