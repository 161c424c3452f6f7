#pragma once

#include <llvm/IR/IRBuilder.h>

#include <array>
#include <type_traits>

namespace kiln::gen {

/// Emits a branch whose arms are told which they are. Merges their results, if they have any.
template <class Arm>
auto write_branch(llvm::IRBuilder<>& builder, llvm::Value* condition, const Arm& arm) {
  constexpr bool has_results = !std::is_void_v<std::invoke_result_t<Arm, bool>>;
  const auto new_block = [&] {
    return llvm::BasicBlock::Create(builder.getContext(), "", builder.GetInsertBlock()->getParent());
  };
  std::array arms = {new_block(), new_block()};
  llvm::BasicBlock* after = new_block();
  builder.CreateCondBr(condition, arms[0], arms[1]);
  std::array<llvm::Value*, 2> results{};
  for (const int side : {0, 1}) {
    builder.SetInsertPoint(arms[side]);
    if constexpr (has_results) {
      results[side] = arm(side == 0);
    } else {
      arm(side == 0);
    }
    arms[side] = builder.CreateBr(after)->getParent();
  }
  builder.SetInsertPoint(after);
  if constexpr (has_results) {
    llvm::PHINode* merged = builder.CreatePHI(results[0]->getType(), 2);
    for (const int side : {0, 1}) merged->addIncoming(results[side], arms[side]);
    return merged;
  }
}

}  // namespace kiln::gen
