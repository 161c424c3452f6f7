// Identifiers that stay close to the user's and cannot collide.
//
// No keyword, macro or built-in of either language ends in an underscore without also starting with one,
// so a name that might be taken gets one. Kiln's own helpers are always written with their namespace.
#pragma once

#include <llvm/ADT/StringRef.h>
#include <llvm/ADT/StringSet.h>

#include <string>

namespace kiln::gen::gpu {

/// One scope, in which each name is given out once.
class Names {
 public:
  /// For a variable or a member, which may hide a built-in function.
  std::string local(llvm::StringRef wanted, llvm::StringRef fallback = "t");

  /// For a type, table or function at file scope, where it would clash with a built-in.
  std::string global(llvm::StringRef wanted, llvm::StringRef fallback);

  /// How to write a built-in function that a variable may be hiding.
  [[nodiscard]] std::string built_in(const std::string& name) const;

 private:
  std::string unique(const std::string& stem, llvm::StringRef suffix);

  llvm::StringSet<> taken_;
  llvm::StringMap<int> last_number_;
};

}  // namespace kiln::gen::gpu
