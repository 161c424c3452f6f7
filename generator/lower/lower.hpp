#pragma once

#include "item.hpp"
#include "lower/inliner.hpp"

namespace kiln::gen {

/// Keeps the optimiser from loading what the source would not have: other items may be writing a buffer or
/// shared memory, and KILN_CHECK would report the race. Call it once, before any kernel is lowered.
void forbid_speculative_loads(llvm::Module& module);

/// Makes one scalar function of a kernel and all that it calls. Throws a UserError for what cannot run.
/// The inliner keeps the helpers that it has flattened, for the other kernels of the module.
Item lower(const Declaration& kernel, llvm::Module& module, Inliner& inliner);

/// Promises that nothing else touches a reduction's accumulator while the item runs. That is untrue across a
/// barrier, where the CPU lends the accumulator to other items.
void set_accumulators_apart(const Item& item);

/// Removes each `hook::overrun`, which readies the item for the back ends.
void drop_overruns(const Item& item);

/// Puts loops into the form that the analyses and the vectoriser want. The printer does better without.
void rotate_loops(const Item& item);

/// Does arithmetic of which only the low bits are kept in a type just wide enough for them.
void narrow_arithmetic(llvm::Function& function);

/// The low 32 bits of an integer, worked out in 32 bits.
llvm::Value* low_word(llvm::Value* wide);

}  // namespace kiln::gen
