#pragma once

#include "declaration.hpp"

#include <clang/AST/Decl.h>

namespace kiln::gen {

/// Lays the parameters out in the argument block, and flattens them into slots.
void read_parameters(const clang::FunctionDecl& function, Declaration& kernel);

}  // namespace kiln::gen
