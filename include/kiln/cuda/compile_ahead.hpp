// What `kiln compile` does: kernels compiled now, for a machine that has a driver but no NVRTC.
#pragma once

#include <kiln/compiled_kernel.hpp>

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace kiln::cuda {

struct AheadOfTime {
  std::vector<const KernelRegistrationInfo*> kernels;  ///< Those without the CUDA back end are passed over.
  std::vector<std::string> architectures;              ///< `sm_90` gives cubins, and `compute_90` PTX.
  CompilationOptions options = {};  ///< For `prepare`. The defaults, which launches use, are compiled too.
  std::function<void(const KernelRegistrationInfo&, const CompiledKernel&)> on_compiled = {};
};

/// Returns how many images it wrote. If it throws, `file` is as it was.
std::size_t compile_ahead(const AheadOfTime& job, const std::filesystem::path& file);

/// Where the runtime looks for the images of a program or library: beside it, once links are followed.
inline std::filesystem::path cubins_beside(const std::filesystem::path& binary) {
  std::error_code error;
  const std::filesystem::path real = canonical(binary, error);
  return (error ? binary : real).string() + ".cubins";
}

}  // namespace kiln::cuda
#pragma GCC visibility pop
