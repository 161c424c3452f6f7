#include "gpu/folding.hpp"

#include "gpu/memory.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>

namespace kiln::gen::gpu {
namespace {

constexpr int deepest_expression = 7;

bool reads_member_of_parameter(const llvm::Instruction& instruction) {
  const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
  if (load == nullptr || !load->isSimple()) return false;
  const auto* object =
      llvm::dyn_cast<llvm::Argument>(load->getPointerOperand()->stripInBoundsConstantOffsets());
  return object != nullptr && object->hasNoAliasAttr() && object->onlyReadsMemory();
}

/// These cost nothing, and read better in place than behind a name.
bool is_always_folded(const llvm::Instruction& instruction) {
  return reads_member_of_parameter(instruction) ||
         llvm::isa<llvm::GetElementPtrInst, llvm::ExtractValueInst>(instruction) ||
         (llvm::isa<llvm::SExtInst, llvm::ZExtInst>(instruction) && user_name(instruction).empty());
}

bool can_be_folded(const llvm::Instruction& instruction) {
  if (is_always_folded(instruction)) return true;
  if (llvm::isa<llvm::PHINode>(instruction) || instruction.getType()->isPointerTy() ||
      instruction.mayHaveSideEffects())
    return false;
  // A value that goes straight into a phi would only be a second name for that variable.
  return user_name(instruction).empty() || llvm::isa<llvm::PHINode>(instruction.user_back());
}

/// Whether the user of a value may drop it, even if it is poison.
bool may_drop(const llvm::Use& use) {
  return llvm::isa<llvm::FreezeInst>(use.getUser()) ||
         (llvm::isa<llvm::SelectInst>(use.getUser()) && use.getOperandNo() != 0);
}

}  // namespace

Folding::Folding(const llvm::Function& function) {
  for (const llvm::BasicBlock& block : function) fold_block(block);

  llvm::SmallVector<const llvm::Value*> pending;
  for (const llvm::Instruction& instruction : llvm::instructions(function))
    if (llvm::any_of(instruction.uses(), may_drop)) pending.push_back(&instruction);
  while (!pending.empty()) {
    const auto* instruction = llvm::dyn_cast<llvm::Instruction>(pending.pop_back_val());
    if (instruction != nullptr && !llvm::isa<llvm::PHINode>(instruction) &&
        droppable_.insert(instruction).second)
      llvm::append_range(pending, instruction->operand_values());
  }
}

void Folding::fold_block(const llvm::BasicBlock& block) {
  const llvm::Instruction* next_write = block.getTerminator();
  for (const llvm::Instruction& instruction : llvm::reverse(block)) {
    if (instruction.hasOneUse() && can_be_folded(instruction)) {
      const llvm::Use& use = *instruction.use_begin();
      const auto* user = llvm::cast<llvm::Instruction>(use.getUser());
      if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(user))
        user = phi->getIncomingBlock(use)->getTerminator();
      const Site outer = sites_.contains(user) ? sites_.at(user) : Site{user, 0};
      const int depth = outer.depth + (is_always_folded(instruction) ? 0 : 1);
      if (user->getParent() == &block && !repeated_.contains(user) && depth <= deepest_expression &&
          !(instruction.mayReadFromMemory() && next_write->comesBefore(outer.statement)))
        sites_[&instruction] = {outer.statement, depth};
    }
    if (is_always_folded(instruction) && !sites_.contains(&instruction)) repeated_.insert(&instruction);
    if (instruction.mayWriteToMemory()) next_write = &instruction;
  }
}

bool Folding::may_be_speculated(const llvm::Instruction& instruction) const {
  // Speculation drops a value's name.
  if (!droppable_.contains(&instruction) || !user_name(instruction).empty()) return false;
  for (const llvm::Value* inner = &instruction; sites_.contains(inner); inner = inner->user_back()) {
    const llvm::Use& use = *inner->use_begin();
    // C evaluates only the side of `?:`, `&&` or `||` that it needs.
    if (may_drop(use)) return llvm::isa<llvm::FreezeInst>(use.getUser());
  }
  return !llvm::programUndefinedIfPoison(&instruction);
}

}  // namespace kiln::gen::gpu
