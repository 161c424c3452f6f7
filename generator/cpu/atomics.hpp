#pragma once

#include "cpu/lanes.hpp"

namespace kiln::gen {

using Operation = llvm::AtomicRMWInst::BinOp;

/// Whether this is a relaxed update with an unused result, which may be merged with others of its kind.
bool can_combine(const llvm::AtomicRMWInst& update);

/// Whether this is a relaxed addition of integers, of which a gang can make one and share out the results.
bool takes_tickets(const llvm::AtomicRMWInst& update);

/// What leaves any value as it is.
llvm::Constant* neutral_operand(Operation operation, llvm::Type* type);

/// Combines all the lanes of some vectors, in an order that depends on their sizes alone.
llvm::Value* combine_lanes(llvm::IRBuilder<>& builder, Operation operation,
                           llvm::ArrayRef<llvm::Value*> vectors);

/// Whether only one thread can reach the memory of an atomic.
inline bool is_private(const llvm::Instruction& instruction) {
  return llvm::getAtomicSyncScopeID(&instruction) == llvm::SyncScope::SingleThread;
}

/// Emits a gang's updates as a few, where their addresses allow. False if it has emitted nothing.
bool widen_update(Lanes& lanes, llvm::AtomicRMWInst& update, const Mask& mask);

/// Turns atomics that `is_private` into plain loads and stores.
void relax_private_atomics(llvm::Function& function);

}  // namespace kiln::gen
