#pragma once

#include <string>

namespace kiln::trace {

/// Whether a tool such as Nsight Systems listens to NVTX. Never, in a build without the CUDA Toolkit.
bool has_profiler();

/// A range of this thread, in the domain "Kiln", for as long as it lives.
class NvtxRange {
 public:
  explicit NvtxRange(const std::string& name);
  NvtxRange(const NvtxRange&) = delete;
  NvtxRange& operator=(const NvtxRange&) = delete;
  ~NvtxRange();
};

}  // namespace kiln::trace
