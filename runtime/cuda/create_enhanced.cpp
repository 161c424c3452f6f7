// Loads an image that Kiln did not compile.
#include <kiln/cuda.hpp>

#include "cuda/compile.hpp"
#include "cuda/cubin.hpp"
#include "cuda/gpu.hpp"
#include "cuda/module.hpp"
#include "cuda/record.hpp"
#include "fail.hpp"

namespace kiln::cuda {
namespace {

using detail::fail;

/// The driver takes no length, so only an image that shows where it ends is safe to hand over.
void adopt_image(std::string_view image, CompiledKernel& kernel) {
  if (const std::span bytes = std::as_bytes(std::span(image)); is_cubin(bytes)) {
    kernel.cubin.assign(bytes.begin(), bytes.end());
  } else {
    kernel.ptx = image.substr(0, image.find('\0'));
    if (kernel.ptx.find(".version") == std::string::npos)
      fail("the image of '", kernel.name, "' is neither PTX nor a cubin");
  }
  kernel.source_hash = hash_bytes(kernel.cubin.empty() ? kernel.ptx : image);
}

/// Dynamic shared memory counts too, which the driver's attributes do not show.
bool uses_shared_memory(const CompiledKernel& kernel) {
  if (kernel.cubin.empty()) return kernel.ptx.find(".shared") != std::string::npos;
  return section_sizes(kernel.cubin).contains(".nv.shared." + kernel.entry_point);
}

}  // namespace

std::shared_ptr<const CompiledKernel> create_enhanced(Device device, std::string_view name,
                                                      std::string_view entry_point, std::string_view image,
                                                      const CompilationOptions& options) {
  const Context& context = Gpu::of(device).context();
  check_options(options);
  if (options.fast_math || !options.extra_flags.empty())
    fail("fast_math and extra_flags apply to source, and '", name, "' is compiled already");

  CompiledKernel kernel;
  kernel.name = name;
  kernel.entry_point = entry_point;
  kernel.architecture = context.gpu().limits.architecture;
  kernel.compute_capability = context.gpu().limits.compute_capability;
  kernel.target_device = device;
  kernel.compiled_at = std::chrono::system_clock::now();
  adopt_image(image, kernel);
  const CUfunc_cache preference =
      uses_shared_memory(kernel) ? CU_FUNC_CACHE_PREFER_SHARED : CU_FUNC_CACHE_PREFER_L1;

  auto loaded = load_module(context, std::move(kernel), options);
  const Context::Scope scope(context);
  api().set_cache_preference(loaded->function_handle, preference);
  return loaded;
}

}  // namespace kiln::cuda
