#pragma once

#include "harness/contestant.hpp"

#include <string>
#include <vector>

namespace bench {

/// Builds peers/opencl.cl with the runtime that an .icd file names, and gives each spelling of the
/// problem's kernel at each sensible group size. Call it once in a process.
std::vector<Setting> opencl_settings(const std::string& driver_file, const Problem& problem,
                                     Operands operands);

}  // namespace bench
