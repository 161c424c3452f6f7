// A box's own copies of the buffers in Specialisation::tables.
#pragma once

#include "cpu/entry.hpp"

namespace kiln::gen {

/// Marks the atomics on tables, on shared memory and on private arrays as those of one thread.
void privatise_atomics(const Lane& lane, llvm::ArrayRef<Table> tables);

/// Lays the copies out from `memory` on, clears them, and has the interior use them. Returns whether they fit
/// and are worth having.
llvm::Value* open_tables(Entry& entry, llvm::ArrayRef<Table> tables, llvm::Value* memory);

/// Folds the copies into the buffers, if `are_open`.
void close_tables(Entry& entry, llvm::ArrayRef<Table> tables, llvm::Value* memory, llvm::Value* are_open);

}  // namespace kiln::gen
