// How a gang makes each of a kernel's accesses, in words for the report.
#pragma once

#include "cpu/lane.hpp"

#include <set>

namespace kiln::gen {

struct AccessNote {
  std::string file;
  unsigned line;
  std::string object;
  std::string_view action, pattern;
  std::string_view advice;  ///< Empty unless it is slow.

  auto operator<=>(const AccessNote&) const = default;
};

using AccessNotes = std::set<AccessNote>;

/// `function` is the lane's, or one of its phases.
void note_accesses(const Lane& lane, llvm::Function& function, const Gang& gang, AccessNotes& notes);

}  // namespace kiln::gen
