#pragma once

#include "cpu/gang.hpp"

namespace kiln::gen {

enum class Fill { whole, partial };

/// Writes a function that runs a gang of the items of a scalar one. It takes the arguments of the first
/// item, and for a partial gang an i64 that counts the items of each row, which is at least one.
llvm::Function* vectorise(llvm::Function& scalar, llvm::ArrayRef<Steps> arguments, const Gang& gang,
                          Fill fill, const Target& target);

}  // namespace kiln::gen
