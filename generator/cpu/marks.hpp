// Attributes on a lane's arguments, which tell the vectoriser what they are.
#pragma once

#include <llvm/IR/Function.h>

namespace kiln::gen {

inline constexpr llvm::StringLiteral is_buffer = "kiln.buffer";
/// Marks a buffer whose stores bypass the cache, if the argument with the second mark is not zero.
inline constexpr llvm::StringLiteral may_be_streamed = "kiln.streamed";
inline constexpr llvm::StringLiteral says_whether_to_stream = "kiln.streams";

inline constexpr llvm::StringLiteral is_row_id = "kiln.row";
/// Marks the argument that points to a Stage.
inline constexpr llvm::StringLiteral is_stage = "kiln.stage";

/// Marks a pointer argument whose memory, for every lane of the gang, is valid and seen by no other thread.
inline constexpr llvm::StringLiteral owned_by_gang = "kiln.owned";

inline bool has_mark(const llvm::Value* value, llvm::StringRef mark) {
  const auto* argument = llvm::dyn_cast<llvm::Argument>(value);
  return argument != nullptr &&
         argument->getParent()->getAttributes().hasParamAttr(argument->getArgNo(), mark);
}

}  // namespace kiln::gen
