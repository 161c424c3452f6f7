// Atomics and reductions whose order does not matter.
#pragma once

#include "item.hpp"

namespace kiln::gen {

using Operation = llvm::AtomicRMWInst::BinOp;

/// Whether this is a relaxed update with an unused result, which may be merged with others of its kind.
bool can_combine(const llvm::AtomicRMWInst& update);

/// Whether this is a relaxed addition of integers, of which a gang can make one and share out the results.
bool takes_tickets(const llvm::AtomicRMWInst& update);

/// Whether the items of a gang that update one address can do so at once.
inline bool can_be_made_once(const llvm::Instruction& instruction) {
  const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction);
  return update != nullptr && (can_combine(*update) || takes_tickets(*update));
}

/// What leaves any value as it is.
llvm::Constant* neutral_operand(Operation operation, llvm::Type* type);

Operation operation_of(const Slot& reduction);

}  // namespace kiln::gen
