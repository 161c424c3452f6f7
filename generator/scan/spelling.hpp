// Names a kernel in C++, for the registry and for the generated code that takes its address.
#pragma once

#include <clang/AST/Decl.h>

#include <string>

namespace kiln::gen {

/// Prints names in full, but without anonymous and inline namespaces.
clang::PrintingPolicy naming_policy(const clang::ASTContext& context);

/// With its template arguments, and with no anonymous namespace.
std::string print_name(const clang::NamedDecl& named, const clang::PrintingPolicy& policy, bool qualified);

/// Whether that name is valid C++ at the end of the file.
bool can_be_spelled(const clang::FunctionDecl& function);

}  // namespace kiln::gen
