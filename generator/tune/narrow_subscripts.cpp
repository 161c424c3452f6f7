#include "lower/lower.hpp"
#include "support/passes.hpp"
#include "tune/steps.hpp"

#include <llvm/IR/IRBuilder.h>

namespace kiln::gen {
namespace {

bool has_wide_product(const llvm::Value* value, int depth = 0) {
  constexpr int deepest = 4;
  const auto* operation = llvm::dyn_cast<llvm::BinaryOperator>(value);
  if (operation == nullptr || depth == deepest) return false;
  if (operation->getOpcode() == llvm::Instruction::Mul)
    return !llvm::isa<llvm::Constant>(operation->getOperand(1));
  return operation->getOpcode() == llvm::Instruction::Add &&
         llvm::any_of(operation->operand_values(),
                      [&](const llvm::Value* part) { return has_wide_product(part, depth + 1); });
}

}  // namespace

void narrow_subscripts(const Item& item, Demands& demands) {
  const FunctionFacts facts(*item.function);
  for (llvm::GetElementPtrInst* step : instructions_of<llvm::GetElementPtrInst>(*item.function)) {
    const Slot* slot = item.slot_at(step->getPointerOperand());
    const auto is_access = [&](llvm::User* user) {
      return accessed_pointer(*llvm::cast<llvm::Instruction>(user)) == step;
    };
    // In a loop, a wide subscript becomes a pointer that steps, which is cheaper still.
    if (slot == nullptr || slot->kind != SlotKind::buffer || step->getNumIndices() != 1 ||
        !step->getOperand(1)->getType()->isIntegerTy(64) || !has_wide_product(step->getOperand(1)) ||
        facts.loops.getLoopFor(step->getParent()) != nullptr || !llvm::all_of(step->users(), is_access))
      continue;
    step->setOperand(
        1, llvm::IRBuilder<>(step).CreateZExt(low_word(step->getOperand(1)), step->getOperand(1)->getType()));
    demands.short_buffers.push_back(llvm::cast<llvm::Argument>(step->getPointerOperand())->getArgNo());
  }
}

}  // namespace kiln::gen
