// Whole files. Each function throws a UserError if it fails.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>

namespace kiln::gen {

std::string read_file(llvm::StringRef path);

/// Replaces a file in one step.
void write_file(llvm::StringRef path, llvm::StringRef contents);

/// Leaves alone a file that already holds `contents`, so that nothing rebuilds.
void write_if_changed(llvm::StringRef path, llvm::StringRef contents);

}  // namespace kiln::gen
