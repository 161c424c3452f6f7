#pragma once

#include "declaration.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Decl.h>

namespace kiln::gen {

Location location_of(const clang::ASTContext& context, clang::SourceLocation place);

/// Prints names in full, but without anonymous and inline namespaces.
clang::PrintingPolicy naming_policy(const clang::ASTContext& context);

/// Lays the parameters out in the argument block, and flattens them into slots.
void read_parameters(const clang::FunctionDecl& function, Declaration& kernel);

}  // namespace kiln::gen
