#pragma once

#include "harness/contestant.hpp"

#include <string>
#include <vector>

namespace bench {

/// Builds peers/opencl.cl with the runtime that is installed under `prefix`, and gives each spelling of the
/// problem's kernel at each sensible group size. Call it once in a process.
std::vector<Setting> opencl_settings(const std::string& prefix, const Problem& problem, Operands operands);

}  // namespace bench
