#pragma once

#include "item.hpp"

#include <llvm/ADT/DenseSet.h>

namespace kiln::gen::gpu {

using BlockSet = llvm::DenseSet<const llvm::BasicBlock*>;

/// Whether some items of a group may pass over a barrier that others reach, as by returning early.
/// False only if that is proved. `function` is the item's or a copy of it, in LCSSA form.
bool may_miss_barriers(const Item& item, llvm::Function& function);

/// The blocks that hold a barrier, or from which one can be reached.
BlockSet blocks_before_barriers(const llvm::Function& function);

}  // namespace kiln::gen::gpu
