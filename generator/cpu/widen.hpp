#pragma once

#include "cpu/lanes.hpp"
#include "cpu/widen_memory.hpp"

namespace kiln::gen {

/// Whether an instruction's wide form is quick and does no harm when no item of the gang is active.
bool is_cheap_when_idle(const llvm::Instruction& instruction);

/// Emits a gang's form of straight-line code.
class Widener {
 public:
  Widener(Lanes& lanes, llvm::Function& scalar, const Shapes& columns)
      : lanes_(lanes), memory_(lanes, scalar, columns) {}

  /// All of a block but its phis and its terminator.
  void widen(llvm::BasicBlock& block, const Mask& mask);

 private:
  llvm::Value* as_scalar(llvm::Instruction& instruction, const Mask& mask, int row);
  llvm::Value* as_vector(llvm::Instruction& instruction, llvm::Value* mask, int row, int part);
  llvm::Value* as_vector_call(llvm::CallInst& call, int row, int part);
  llvm::Value* lane_by_lane(llvm::Instruction& instruction, llvm::Value* mask, int row, int part);

  Lanes& lanes_;
  MemoryWidener memory_;
};

}  // namespace kiln::gen
