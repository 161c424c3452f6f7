#pragma once

#include "gpu/dialect.hpp"
#include "item.hpp"

namespace kiln::gen::gpu {

/// Rewrites a copy of an item's function so that each instruction has a C form. Afterwards no operand is a
/// constant expression; memory holds no pointers; half is only moved and converted; atomics are relaxed,
/// between fences, and those that the language has; and the function is still in LCSSA form.
void prepare(llvm::Function& function, const Item& item, const Dialect& dialect);

/// Starts a block at each barrier, for masking.
void split_at_barriers(llvm::Function& function);

/// Drops the phis at loop exits, so that a loop's variables keep their names after it.
void drop_exit_phis(llvm::Function& function);

}  // namespace kiln::gen::gpu
