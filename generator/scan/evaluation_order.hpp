#pragma once

#include <llvm/ADT/ArrayRef.h>

namespace clang {
class FunctionDecl;
}

namespace kiln::gen {

/// Warns of calls such as `vec2(rng(), rng())` in kernels and their helpers. Generated code evaluates
/// arguments from left to right and GCC from right to left, so `reference` would give another result.
void warn_of_argument_order(llvm::ArrayRef<clang::FunctionDecl*> kernels);

}  // namespace kiln::gen
