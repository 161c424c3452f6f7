// The checked variant while it is being made, and the steps that make it.
#pragma once

#include "item.hpp"

#include <kiln/detail/checked_code.hpp>

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/IR/IRBuilder.h>

namespace kiln::gen {

using detail::CheckedAccess;
using detail::CheckedObject;

struct CheckedVariant {
  /// Of a detail::CheckedEntry.
  enum class Argument { checker, block, shared, frame, barrier };

  explicit CheckedVariant(const Item& lowered) : item(lowered) {}

  const Item& item;
  llvm::Function* entry = nullptr;   ///< Its first block is a prologue, which runs again after each barrier.
  std::vector<llvm::Value*> inputs;  ///< What the prologue has for each argument of the item.

  std::vector<CheckedObject> objects;
  llvm::DenseMap<const llvm::Value*, unsigned> object_at;  ///< By the object's first address.
  std::vector<CheckedAccess> accesses;
  std::vector<detail::CheckedBarrier> barriers;
  std::vector<llvm::Constant*> tables;
  std::string text;
  llvm::StringMap<detail::TextOffset> text_offsets;
  std::uint64_t shared_bytes = 0;
  std::uint64_t frame_bytes = sizeof(std::uint64_t);  ///< It starts with the value for a group sum.

  [[nodiscard]] llvm::Value* argument(Argument which) const {
    return entry->getArg(static_cast<unsigned>(which));
  }
  detail::TextOffset intern(llvm::StringRef string);
  detail::SourceLine source_of(const llvm::Instruction& instruction);
  /// Calls one of the runtime's `kiln_check_` functions, with the checker before these arguments.
  llvm::Value* call(llvm::IRBuilder<>& builder, llvm::StringRef name, llvm::Type* result,
                    llvm::ArrayRef<llvm::Value*> arguments) const;
  /// Replaces an alloca with a place in the frame, and returns that place's offset and address.
  std::pair<std::uint64_t, llvm::Value*> move_to_frame(llvm::AllocaInst& variable);
};

/// Lists all the memory that the entry can reach, and moves its private arrays to the frame.
void list_objects(CheckedVariant& variant);

/// Has the runtime see each access before it happens, with the origin of its pointer. Needs the objects.
void instrument_accesses(CheckedVariant& variant);

/// Makes the entry return at each barrier, and go on from there when it is called again.
void make_resumable(CheckedVariant& variant);

}  // namespace kiln::gen
