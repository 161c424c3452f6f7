// Accesses whose lanes lie anywhere. Where a processor has gather and scatter instructions at all, they are
// hardly faster than an access for each lane, and on many they take twice as long.
#pragma once

#include "cpu/lanes.hpp"

namespace kiln::gen {

/// The address of each lane, all of which must be active.
EachLane lane_addresses(Lanes& lanes, llvm::Value* pointer, int row, int part);

/// Loads an `element` from `offset` bytes past each active lane's address. Idle lanes get zero.
llvm::Value* gather(Lanes& lanes, llvm::Value* pointer, std::int64_t offset, llvm::Type* element,
                    llvm::Value* mask, int row, int part);

void scatter(Lanes& lanes, llvm::StoreInst& access, llvm::Value* mask, int row, int part);

}  // namespace kiln::gen
