#pragma once

#include "analyse/structure.hpp"
#include "gpu/statement.hpp"
#include "gpu/values.hpp"

namespace kiln::gen::gpu {

/// The statements for a function's tree, with its jumps yet to be resolved. If `is_masked`, each barrier must
/// be the first instruction of a block, and the statements take every thread through every one of them.
Body build_body(const Node& tree, const Values& values, Names& names, bool is_masked);

}  // namespace kiln::gen::gpu
