// The mathematics that a lowered item may call.
#pragma once

#include <llvm/ADT/StringRef.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Intrinsics.h>

#include <optional>

namespace kiln::gen {

/// Whether back ends take this intrinsic as it is.
bool is_native(llvm::Intrinsic::ID intrinsic);

/// If this calls a pure function of <cmath> on float or double: the name of the one for double.
std::optional<llvm::StringRef> find_math_function(const llvm::CallInst& call);

/// Makes a call of the C function from each intrinsic that stands for one, and from `frem`. Spells
/// out a fused operation on halves.
void canonicalise_math(llvm::Function& function);

}  // namespace kiln::gen
