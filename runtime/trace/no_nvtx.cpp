// Takes the place of nvtx.cpp, in a build without NVTX's headers.
#include "trace/nvtx.hpp"

namespace kiln::trace {

bool has_profiler() { return false; }

NvtxRange::NvtxRange(const std::string& /*name*/) {}
NvtxRange::~NvtxRange() = default;

}  // namespace kiln::trace
