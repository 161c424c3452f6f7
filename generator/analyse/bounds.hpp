#pragma once

#include "analyse/guards.hpp"

namespace kiln::gen {

/// Writes a detail::TouchedBytes for the accesses that every item past the guards makes, at a linear
/// function of its ids. Null if there are none.
llvm::Function* derive_bounds(LinearAnalysis& analysis, llvm::ArrayRef<IdTest> tests,
                              const llvm::Twine& symbol);

}  // namespace kiln::gen
