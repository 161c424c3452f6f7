#pragma once

#include <kiln/compiled_kernel.hpp>

#include "cuda/nvrtc.hpp"

#include <string_view>

namespace kiln::cuda {

/// Everything that decides what a compilation gives.
struct CompileRequest {
  const KernelRegistrationInfo& info;
  std::string_view architecture;
  const CompilationOptions& options;
  const Nvrtc& nvrtc;
};

/// Compiles, without the cache.
CompiledKernel compile_afresh(const CompileRequest& request);

/// Throws if no compiler could follow them.
void check_options(const CompilationOptions& options);

}  // namespace kiln::cuda
