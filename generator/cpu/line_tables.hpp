#pragma once

#include "declaration.hpp"

#include <llvm/IR/Module.h>

namespace kiln::gen {

/// Says which kernel a function's code belongs to.
void mark_as_code_of(llvm::Function& entry, const Declaration& kernel);

/// Drops all debug information, but lets debuggers and profilers see the kernel's name and the user's line in
/// each function that has been marked.
void keep_only_line_tables(llvm::Module& module);

}  // namespace kiln::gen
