#pragma once

#include "gpu/translation.hpp"

namespace kiln::gen::gpu {

/// What a launch passes, in order. Metal's entry takes the same, with all that is no address in one struct.
std::vector<detail::CudaArgument> launch_arguments(const Translation& translation);

/// The function that a launch calls: it finds its thread's item, runs it, and combines the reductions.
/// Refuses a kernel that needs more parameters or shared memory than the language has.
std::string print_entry(Translation& translation, const std::string& name);

}  // namespace kiln::gen::gpu
