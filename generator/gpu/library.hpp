#pragma once

#include "gpu/dialect.hpp"

#include <string>

namespace kiln::gen::gpu {

/// The definitions of all in `namespace kiln` that `source` needs, and of nothing else. A kernel's source
/// includes no header of Kiln's or CUDA's, since that would make NVRTC thirty times as slow.
std::string library_for(llvm::StringRef source, const Dialect& dialect);

}  // namespace kiln::gen::gpu
