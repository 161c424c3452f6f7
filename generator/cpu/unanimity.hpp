#pragma once

#include "cpu/lanes.hpp"

namespace kiln::gen {

/// Emits a test of whether a condition is `wanted` for every item of a gang, all of which must be active. It
/// may say no where an index wraps in the middle of the gang.
llvm::Value* is_unanimous(Lanes& lanes, llvm::Value* condition, bool wanted);

}  // namespace kiln::gen
