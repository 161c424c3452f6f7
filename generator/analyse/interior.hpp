// Most items of a launch pass its guards and lie far from any border. The interior is a box of such items,
// in which those tests have known results.
#pragma once

#include "analyse/guards.hpp"

#include <vector>

namespace kiln::gen {

struct Interior {
  std::vector<Inequality> conditions;
  /// What each comparison or clamp comes to wherever all the conditions hold.
  std::vector<std::pair<llvm::Instruction*, llvm::Value*>> known;
  /// Extensions of indices that may wrap in general, but lie in [0, 2^31) in the interior.
  std::vector<llvm::CastInst*> unwrapped;
  bool has_borders = false;  ///< Whether it assumes more than the guards.
};

/// Assumes the guards alone.
Interior past_guards(LinearAnalysis& analysis, llvm::ArrayRef<IdTest> tests);

/// Also assumes the likely side of border tests and clamps. A wrong guess costs time and nothing else.
Interior away_from_borders(LinearAnalysis& analysis, llvm::ArrayRef<IdTest> tests);

/// A copy of the function that is right only within the interior.
llvm::Function* copy_assuming(llvm::Function& function, const Interior& interior);

}  // namespace kiln::gen
