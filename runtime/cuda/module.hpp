#pragma once

#include <kiln/compiled_kernel.hpp>

#include "cuda/context.hpp"

#include <memory>

namespace kiln::cuda {

/// Loads `kernel.binary()`, fills in the handles and what the driver says that it uses, and opts in to all
/// the shared memory that the GPU allows. The module is unloaded with the last owner of the result.
std::shared_ptr<const CompiledKernel> load_module(const Context& context, CompiledKernel kernel,
                                                  const CompilationOptions& options);

}  // namespace kiln::cuda
