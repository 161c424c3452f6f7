#pragma once

#include "cuda/nvrtc.hpp"

namespace kiln::cuda {

/// The installation that KILN_NVRTC names, or else the newest. Not yet loaded. Throws if there is none.
const Nvrtc& default_nvrtc();

/// The newest installation that works, knows the GPU, and makes code that the driver can load. Throws,
/// saying what is wrong with each, if there is none.
const Nvrtc& nvrtc_for(ComputeCapability capability, CudaVersion driver);

}  // namespace kiln::cuda
