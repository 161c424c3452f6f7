// Address spaces: the kinds of memory that a pointer can point into.
#pragma once

#include "gpu/dialect.hpp"
#include "item.hpp"

#include <optional>

namespace kiln::gen::gpu {

/// The arguments, private variables and tables that a pointer may point into, and any pointer of unknown
/// origin that it may come from.
llvm::SmallVector<const llvm::Value*> targets_of(const llvm::Value& pointer);

/// Of one such target; nothing for an unknown one.
std::optional<Space> space_of(const llvm::Value& target, const Item& item);

/// Turns an access through a pointer that may be in several spaces into a branch with one access for each.
/// Metal has no such pointers, and the optimiser makes them of the user's branches.
void separate_spaces(llvm::Function& function, const Item& item);

}  // namespace kiln::gen::gpu
