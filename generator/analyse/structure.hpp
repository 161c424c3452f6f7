// A function's control flow as a tree, for the vectoriser to mask and for the printer to print.
//
//   code    the instructions of `block`, less its phis and terminator; then `first`
//   branch  on the condition of `block`: `first` if it is true, else `second`
//   scope   `first`, inside which a jump to `block` leaves it; then `second`, which starts at `block`
//   loop    `first`, which starts at `block`, and inside which a jump to `block` repeats it
//   jump    the edge from `block` to `target`, which sets the phis of `target`; a null target returns
//
// Every path ends in a jump. A loop is entered by falling into it from its preheader, which sets its phis.
// No other block with phis is entered but by a jump. The exits of a loop are scopes around it.
#pragma once

#include <llvm/IR/Function.h>

#include <memory>

namespace kiln::gen {

struct Node {
  enum class Kind { code, branch, scope, loop, jump };

  Kind kind;
  llvm::BasicBlock* block;
  llvm::BasicBlock* target = nullptr;  ///< Of a jump; for a loop, its preheader.
  std::unique_ptr<Node> first = nullptr, second = nullptr;
};

/// Needs the form that item.hpp describes. Folds phis that have one input and close no loop.
std::unique_ptr<Node> structure(llvm::Function& function);

}  // namespace kiln::gen
