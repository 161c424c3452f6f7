#pragma once

#include "item.hpp"
#include "lower/inliner.hpp"

namespace kiln::gen {

/// Makes one scalar function of a kernel and all that it calls. Throws a UserError for what cannot run.
/// The inliner keeps the helpers that it has flattened, for the other kernels of the module.
Item lower(const Declaration& kernel, llvm::Module& module, Inliner& inliner);

}  // namespace kiln::gen
