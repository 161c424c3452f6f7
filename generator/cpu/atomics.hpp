#pragma once

#include "analyse/updates.hpp"
#include "cpu/lanes.hpp"

namespace kiln::gen {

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
