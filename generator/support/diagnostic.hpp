#pragma once

#include "declaration.hpp"

#include <llvm/ADT/Twine.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Instruction.h>

#include <exception>
#include <optional>
#include <string>
#include <vector>

namespace kiln::gen {

/// A mistake in the user's source or command. Kiln's own bugs go to llvm::report_fatal_error instead.
class UserError : public std::exception {
 public:
  UserError(Location location, const llvm::Twine& message) { note(std::move(location), message); }
  UserError& note(Location location, const llvm::Twine& message);

  [[nodiscard]] const char* what() const noexcept override { return parts_.front().message.c_str(); }
  /// As Clang would: the place, the message, and the source line with a caret.
  void print() const;

 private:
  struct Part {
    Location location;
    std::string message;
  };
  std::vector<Part> parts_;
};

void warn(const Location& location, const llvm::Twine& message);

/// Whether a file belongs to Kiln or to an installed library, so that its lines mean little to the user.
bool is_library_file(llvm::StringRef path);

/// The innermost place of an inlined location that is in the user's own code. Null if there is none.
const llvm::DILocation* user_frame(const llvm::DILocation* location);

/// The user's line for an instruction, unless the optimiser has hoisted or merged it.
std::optional<Location> own_line(const llvm::Value& instruction);

/// Failing that, the line of one of its operands or users, or at last the kernel's.
Location nearest_line(const llvm::Instruction& instruction, const Declaration& kernel);

/// The user's name for a constant table. Empty for a string.
std::string name_of_table(llvm::StringRef symbol);

/// Throws "kernel 'k' <problem>" at the user's line for `culprit`, with the call chain and the remedy.
[[noreturn]] void refuse(const Declaration& kernel, const llvm::Instruction& culprit,
                         const llvm::Twine& problem, const llvm::Twine& remedy);

/// The same for a problem of the kernel as a whole.
[[noreturn]] void refuse(const Declaration& kernel, const llvm::Twine& problem, const llvm::Twine& remedy);

}  // namespace kiln::gen
