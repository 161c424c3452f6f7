#include "check/variant.hpp"
#include "support/passes.hpp"

#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/Local.h>

namespace kiln::gen {
namespace {

detail::CheckedBarrier describe_barrier(CheckedVariant& variant, const llvm::CallInst& barrier) {
  detail::CheckedBarrier result{variant.source_of(barrier), false, 0, Number::none, 0};
  const llvm::Type* type = barrier.getType();
  if (type->isVoidTy()) return result;
  result.combines = true;
  result.collective = constant_argument(barrier, 1);
  result.number = type->isFloatingPointTy()            ? Number::floating
                  : constant_argument(barrier, 2) != 0 ? Number::signed_integer
                                                       : Number::unsigned_integer;
  result.bytes = type->getScalarSizeInBits() / 8;
  return result;
}

/// Returns the block at which the item goes on.
llvm::BasicBlock* return_at(llvm::CallInst& barrier, llvm::ConstantInt* number, llvm::Value* frame) {
  llvm::BasicBlock* before = barrier.getParent();
  llvm::BasicBlock* after = before->splitBasicBlock(&barrier);
  before->getTerminator()->eraseFromParent();
  llvm::IRBuilder<> builder(before);
  if (!barrier.getType()->isVoidTy()) {
    builder.CreateStore(barrier.getArgOperand(3), frame);
    barrier.replaceAllUsesWith(llvm::IRBuilder<>(&barrier).CreateLoad(barrier.getType(), frame));
  }
  builder.CreateRet(number);
  barrier.eraseFromParent();
  return after;
}

/// A value crosses a barrier exactly if resuming there reaches a use without passing the definition.
void keep_crossing_values(CheckedVariant& variant) {
  const llvm::DominatorTree dominators(*variant.entry);
  for (llvm::Instruction* value : instructions_of(*variant.entry)) {
    const auto is_reached = [&](const llvm::Use& use) { return dominators.dominates(value, use); };
    if (!llvm::all_of(value->uses(), is_reached)) variant.move_to_frame(*llvm::DemoteRegToStack(*value));
  }
}

}  // namespace

void make_resumable(CheckedVariant& variant) {
  llvm::Instruction* start = variant.entry->front().getTerminator();
  llvm::IRBuilder<> builder(start);
  llvm::SwitchInst* resume =
      builder.CreateSwitch(variant.argument(CheckedVariant::Argument::barrier), start->getSuccessor(0));
  start->eraseFromParent();
  for (llvm::CallInst* call : instructions_of<llvm::CallInst>(*variant.entry)) {
    if (!is_barrier(*call)) continue;
    variant.barriers.push_back(describe_barrier(variant, *call));
    llvm::ConstantInt* number = builder.getInt32(variant.barriers.size());
    resume->addCase(number, return_at(*call, number, variant.argument(CheckedVariant::Argument::frame)));
  }
  if (!variant.barriers.empty()) keep_crossing_values(variant);
}

}  // namespace kiln::gen
