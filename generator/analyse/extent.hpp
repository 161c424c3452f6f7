#pragma once

#include "analyse/guards.hpp"

#include <array>
#include <string>

namespace kiln::gen {

struct GuardLine {
  int axis;
  Location location;
  bool is_merged;  ///< With an earlier test, whose line this is.
};

struct ExtentRule {
  llvm::Function* function = nullptr;  ///< A detail::InferExtent; null if the body gives no extent.
  std::string problem;                 ///< Why there is none, or why `function` may find none.
  std::array<int, 3> guard_parameters = {-1, -1, -1};
  std::string source;  ///< What gives the extent, in words.
  std::vector<GuardLine> guards;
};

/// Finds the extent of a launch that names none: from the guards, else from a buffer that the ids index
/// exactly, else from the last integer parameters.
ExtentRule derive_extent(LinearAnalysis& analysis, llvm::ArrayRef<IdTest> tests, const llvm::Twine& symbol);

}  // namespace kiln::gen
