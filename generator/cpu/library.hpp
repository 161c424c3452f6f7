// The C++ in cpu/library, which Kiln's build turns into bitcode, and the vector functions of SLEEF.
#pragma once

#include "cpu/gang.hpp"

#include <llvm/IR/IRBuilder.h>

namespace kiln::gen {

/// Adds the library's functions to a module. Those that go unused are dropped with the rest.
void link_library(llvm::Module& module);

/// Sends each math call whose operands vary along a row to the library, as yet without inlining it.
/// Calls that do not vary stay with the C library, where they can be hoisted out of the launch's loops.
void use_vector_math(llvm::Function& function, const Shapes& shapes);

/// Replaces the C functions that write to globals. Comes last, since other passes know them by their names.
void use_reentrant_math(llvm::Module& module);

/// Inlines every call to a function that has a body, but for those that have to run once for each item.
void inline_all(llvm::Function& function);

/// Whether this calls a scalar stand-in for one of SLEEF's functions.
bool is_vector_math(const llvm::CallInst& call);

llvm::Value* call_vector_math(llvm::IRBuilder<>& builder, const llvm::CallInst& stand_in,
                              llvm::ArrayRef<llvm::Value*> vectors, const Target& target);

}  // namespace kiln::gen
