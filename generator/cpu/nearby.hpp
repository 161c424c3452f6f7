// Accesses that have no stride, but whose lanes usually fall within one vector's worth of memory. Each gang
// tests for that, and gathers or scatters if it is not so.
#pragma once

#include "cpu/lanes.hpp"

namespace kiln::gen {

llvm::Value* load_unordered(Lanes& lanes, llvm::LoadInst& access, llvm::Value* mask, int row, int part);
void store_unordered(Lanes& lanes, llvm::StoreInst& access, llvm::Value* mask, int row, int part);

/// Whether the address of an access is usually of that kind.
bool is_usually_nearby(const Shapes& shapes, llvm::Instruction& access, int lanes);

}  // namespace kiln::gen
