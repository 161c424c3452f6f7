#pragma once

#include "declaration.hpp"

namespace clang {
class AnnotateAttr;
class FunctionDecl;
}  // namespace clang

namespace kiln::gen {

/// The annotation that KILN_KERNEL leaves, or null.
const clang::AnnotateAttr* kernel_annotation(const clang::FunctionDecl& function);

/// Reads a kernel's names, options and signature. Throws a UserError if the contract forbids them.
Declaration read_kernel(const clang::FunctionDecl& function);

}  // namespace kiln::gen
