// What a kernel uses, read from NVRTC's PTX, its cubin and the report of ptxas in its log.
#pragma once

#include <kiln/compiled_kernel.hpp>

#include <string_view>

namespace kiln::cuda {

/// Fills in the attributes, the shared memory and the largest block. Throws if the PTX lacks the entry point.
void read_usage(CompiledKernel& kernel, std::string_view full_name);

/// Without a report, as for PTX that the driver compiles, any local memory counts.
bool spills(const CompiledKernel& kernel);

}  // namespace kiln::cuda
