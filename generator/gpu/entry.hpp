#pragma once

#include "gpu/translation.hpp"

namespace kiln::gen::gpu {

/// The function that a launch calls: it finds its thread's item, runs it, and combines the reductions.
/// Refuses a kernel that needs more parameters or shared memory than the language has.
std::string print_entry(Translation& translation, const std::string& name);

}  // namespace kiln::gen::gpu
