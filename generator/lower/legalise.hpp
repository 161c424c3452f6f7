#pragma once

#include "item.hpp"

namespace kiln::gen {

/// Rewrites the function into the form that item.hpp describes. LLVM's passes leave that form, so this
/// follows each run of them.
void legalise(const Item& item);

/// The part of `legalise` that concerns branches, returns and loops.
void legalise_control_flow(llvm::Function& function);

/// Replaces `memcpy`, `memmove` and `memset` by loads and stores, and splits those that are misaligned.
void legalise_memory(const Item& item);

/// Replaces values of vector and struct type by their elements.
void legalise_types(llvm::Function& function);

}  // namespace kiln::gen
