// Accesses that are scattered along a row of the gang, but contiguous down its columns.
#pragma once

#include "cpu/lanes.hpp"

namespace kiln::gen {

/// Whether `access` is one, given the shapes with the two axes swapped.
bool runs_down_columns(llvm::Instruction& access, const Shapes& shapes, const Shapes& columns);

/// Whether a gang is tall enough for it to pay to transpose.
inline bool can_transpose(const Gang& gang) { return gang.rows >= 4 && gang.rows <= gang.lanes; }

/// Loads `count` elements from each lane's address, starting `first` past it, and returns a vector for each.
llvm::SmallVector<llvm::Value*> load_columns(Lanes& lanes, llvm::Value* pointer, int row, int part,
                                             llvm::Type* element, int first, int count);

/// Emits one short vector load for each column of a whole gang, and the shuffles to turn them.
void load_by_columns(Lanes& lanes, llvm::LoadInst& access);

/// A short vector for each column of the gang.
llvm::SmallVector<llvm::Value*> as_columns(Lanes& lanes, llvm::Value* value);

}  // namespace kiln::gen
