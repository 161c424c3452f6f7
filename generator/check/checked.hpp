#pragma once

#include "cpu/target.hpp"
#include "item.hpp"

namespace kiln::gen {

/// Adds the variant for KILN_CHECK to the item's module, and returns its detail::CheckedCode.
/// Needs the item as it was lowered: with its source lines, and with no access moved out of a loop.
llvm::GlobalVariable* generate_checked(const Item& item, const Machine& machine, const llvm::Twine& symbol);

}  // namespace kiln::gen
