#include "analyse/linear.hpp"
#include "cpu/lane.hpp"
#include "support/passes.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/PatternMatch.h>

namespace kiln::gen {

void split_exit_tests(const Lane& lane) {
  namespace pattern = llvm::PatternMatch;
  llvm::Function& function = *lane.item.function;
  const Shapes shapes = lane.shapes(function);
  const FunctionFacts facts(function);
  for (llvm::BranchInst* branch : instructions_of<llvm::BranchInst>(function)) {
    llvm::BasicBlock* block = branch->getParent();
    const llvm::Loop* loop = facts.loops.getLoopFor(block);
    if (loop == nullptr || !branch->isConditional() || !loop->isLoopExiting(block)) continue;
    const unsigned leaving = loop->contains(branch->getSuccessor(0)) ? 1 : 0;
    llvm::Value* common = nullptr;
    llvm::Value* own = nullptr;
    const bool either_leaves =
        leaving == 0 ? match(branch->getCondition(),
                             pattern::m_LogicalOr(pattern::m_Value(common), pattern::m_Value(own)))
                     : match(branch->getCondition(),
                             pattern::m_LogicalAnd(pattern::m_Value(common), pattern::m_Value(own)));
    if (!either_leaves || shapes[common].is_uniform() == shapes[own].is_uniform()) continue;
    llvm::IRBuilder<> builder(branch);
    // The second test may be poison where the first decides.
    if (shapes[own].is_uniform()) own = std::exchange(common, builder.CreateFreeze(own));
    llvm::BasicBlock* exit = branch->getSuccessor(leaving);
    llvm::BasicBlock* rest = block->splitBasicBlock(branch);
    branch->setCondition(own);
    block->getTerminator()->eraseFromParent();
    llvm::BranchInst::Create(leaving == 0 ? exit : rest, leaving == 0 ? rest : exit, common, block);
    for (llvm::PHINode& phi : exit->phis()) phi.addIncoming(phi.getIncomingValueForBlock(rest), block);
  }
  run_passes(function, "adce");
}

}  // namespace kiln::gen
