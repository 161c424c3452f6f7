// Follows the dominator tree, after Ramsey's "Beyond Relooper": a block with several predecessors comes
// after a scope that its dominator opens, and any other block is placed where it is branched to.
#include "analyse/structure.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace kiln::gen {
namespace {

using Blocks = llvm::SmallVector<llvm::BasicBlock*, 2>;

class Structuriser {
 public:
  explicit Structuriser(llvm::Function& function) : dominators_(function), loops_(dominators_) {
    for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&function))
      if (!block->isEntryBlock()) place(*block);
  }

  std::unique_ptr<Node> subtree(llvm::BasicBlock* block) {
    auto node =
        make({Node::Kind::code, block, nullptr, with_scopes(leave(block), after_block_.lookup(block))});
    if (!loops_.isLoopHeader(block)) return node;
    node = make({Node::Kind::loop, block, loops_.getLoopFor(block)->getLoopPreheader(), std::move(node)});
    return with_scopes(std::move(node), after_loop_.lookup(block));
  }

 private:
  static std::unique_ptr<Node> make(Node node) { return std::make_unique<Node>(std::move(node)); }

  void place(llvm::BasicBlock& block) {
    llvm::BasicBlock* dominator = dominators_[&block]->getIDom()->getBlock();
    const llvm::Loop* left = nullptr;
    for (const llvm::Loop* loop = loops_.getLoopFor(dominator); loop != nullptr && !loop->contains(&block);
         loop = loop->getParentLoop())
      left = loop;
    if (left != nullptr) {
      after_loop_[left->getHeader()].push_back(&block);
    } else if (!loops_.isLoopHeader(&block) && !block.hasNPredecessors(1)) {
      after_block_[dominator].push_back(&block);
    } else {
      placed_in_line_.insert(&block);
      if (!loops_.isLoopHeader(&block)) llvm::FoldSingleEntryPHINodes(&block);
    }
  }

  /// The earliest block closes the innermost scope, so each can jump to all the later ones.
  std::unique_ptr<Node> with_scopes(std::unique_ptr<Node> body, const Blocks& followers) {
    for (llvm::BasicBlock* follower : followers)
      body = make({Node::Kind::scope, follower, nullptr, std::move(body), subtree(follower)});
    return body;
  }

  std::unique_ptr<Node> follow(llvm::BasicBlock* from, llvm::BasicBlock* to) {
    if (placed_in_line_.contains(to) && !dominators_.dominates(to, from)) return subtree(to);
    return make({Node::Kind::jump, from, to});
  }

  std::unique_ptr<Node> leave(llvm::BasicBlock* block) {
    const auto* branch = llvm::dyn_cast<llvm::BranchInst>(block->getTerminator());
    if (branch == nullptr) return make({Node::Kind::jump, block, nullptr});
    if (branch->isUnconditional()) return follow(block, branch->getSuccessor(0));
    return make({Node::Kind::branch, block, nullptr, follow(block, branch->getSuccessor(0)),
                 follow(block, branch->getSuccessor(1))});
  }

  llvm::DominatorTree dominators_;
  llvm::LoopInfo loops_;
  llvm::DenseMap<const llvm::BasicBlock*, Blocks> after_block_, after_loop_;
  llvm::DenseSet<const llvm::BasicBlock*> placed_in_line_;
};

}  // namespace

std::unique_ptr<Node> structure(llvm::Function& function) {
  return Structuriser(function).subtree(&function.getEntryBlock());
}

}  // namespace kiln::gen
