#pragma once

#include <string>

namespace stand_in {

using HostKernel = void(const unsigned* grid, const unsigned* block, unsigned dynamic_shared_bytes,
                        void** arguments);

/// Compiles CUDA-C for the host through the shim, unless an earlier process has, and loads it.
HostKernel* build_for_host(const std::string& source, const std::string& entry_point);

}  // namespace stand_in
