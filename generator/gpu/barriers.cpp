#include "gpu/barriers.hpp"

#include "support/passes.hpp"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>

namespace kiln::gen::gpu {
namespace {

bool has_barrier(const llvm::BasicBlock* block) { return llvm::any_of(*block, is_barrier); }

bool gives_all_the_same(const llvm::Value& value) {
  if (!is_barrier(value) || value.getType()->isVoidTy()) return false;
  const auto which = static_cast<Collective>(constant_argument(llvm::cast<llvm::CallInst>(value), 1));
  return which != Collective::exclusive_sum;
}

/// Whether it may differ between the items of a group even if its operands do not.
bool is_source_of_divergence(const Item& item, const llvm::Instruction& instruction) {
  const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
  if (load == nullptr || !load->isSimple())
    return llvm::isa<llvm::AllocaInst>(instruction) ||
           (instruction.mayReadOrWriteMemory() && !gives_all_the_same(instruction));
  const llvm::Value* object = llvm::getUnderlyingObject(load->getPointerOperand());
  const Slot* slot = item.slot_at(object);
  return !llvm::isa<llvm::GlobalVariable>(object) && (slot == nullptr || !slot->is_read_only);
}

}  // namespace

bool may_miss_barriers(const Item& item, llvm::Function& function) {
  if (llvm::none_of(llvm::instructions(function), is_barrier)) return false;
  llvm::DenseSet<const llvm::Value*> divergent;
  llvm::SmallVector<const llvm::Value*> pending;
  const auto mark = [&](const llvm::Value& value) {
    if (divergent.insert(&value).second) pending.push_back(&value);
  };
  for (const auto [argument, input] : llvm::zip_equal(function.args(), item.inputs))
    if (input.is(Position::thread_id) || input.is(Position::local_id)) mark(argument);
  for (const llvm::Instruction& instruction : llvm::instructions(function))
    if (is_source_of_divergence(item, instruction)) mark(instruction);

  const llvm::PostDominatorTree post_dominators(function);
  while (!pending.empty()) {
    const llvm::Value* value = pending.pop_back_val();
    for (const llvm::User* user : value->users())
      if (!gives_all_the_same(*user)) mark(*user);
    const auto* branch = llvm::dyn_cast<llvm::BranchInst>(value);
    if (branch == nullptr) continue;
    // The items are apart until the block that all of them must come to.
    llvm::df_iterator_default_set<const llvm::BasicBlock*> visited;
    if (const llvm::BasicBlock* meeting = post_dominators[branch->getParent()]->getIDom()->getBlock()) {
      visited.insert(meeting);
      llvm::for_each(meeting->phis(), mark);
    }
    for (const llvm::BasicBlock* side : llvm::successors(branch)) {
      for (const llvm::BasicBlock* block : llvm::depth_first_ext(side, visited)) {
        if (has_barrier(block)) return true;
        llvm::for_each(block->phis(), mark);
      }
    }
  }
  return false;
}

BlockSet blocks_before_barriers(const llvm::Function& function) {
  BlockSet before;
  llvm::df_iterator_default_set<const llvm::BasicBlock*> visited;
  for (const llvm::BasicBlock* block :
       llvm::make_filter_range(llvm::make_pointer_range(function), has_barrier))
    for (const llvm::BasicBlock* earlier : llvm::inverse_depth_first_ext(block, visited))
      before.insert(earlier);
  return before;
}

}  // namespace kiln::gen::gpu
