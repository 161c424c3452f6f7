// Which instructions are written where they are used, and which as statements of their own.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/Function.h>

namespace kiln::gen::gpu {

class Folding {
 public:
  explicit Folding(const llvm::Function& function);

  [[nodiscard]] bool is_folded(const llvm::Value& value) const {
    return repeated_.contains(&value) || sites_.contains(&value);
  }

  /// Whether the optimiser may have moved this out of the branch that guarded it. In LLVM an overflow
  /// there is harmless, since a `select` drops the result; in C it would be undefined.
  [[nodiscard]] bool may_be_speculated(const llvm::Instruction& instruction) const;

 private:
  /// The statement that evaluates a folded instruction, and how far down in it that is.
  struct Site {
    const llvm::Instruction* statement;
    int depth;
  };

  void fold_block(const llvm::BasicBlock& block);

  llvm::DenseSet<const llvm::Value*> repeated_;  ///< Written out at each of several uses.
  llvm::DenseMap<const llvm::Value*, Site> sites_;
  llvm::DenseSet<const llvm::Value*> droppable_;
};

}  // namespace kiln::gen::gpu
