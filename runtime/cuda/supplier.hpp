#pragma once

#include "cuda/image_file.hpp"
#include "cuda/nvrtc.hpp"

#include <string>

namespace kiln::cuda {

/// Gets code for one GPU. It takes, in this order: an image that was compiled ahead for exactly that GPU,
/// NVRTC through the cache, and an image for an older GPU that this one can run.
class Supplier {
 public:
  /// Throws, saying why, if there is neither a compiler nor any image for this GPU and driver.
  Supplier(ComputeCapability gpu, CudaVersion driver);

  /// Not yet loaded. Throws if this source cannot be had with these options.
  [[nodiscard]] std::shared_ptr<const CompiledKernel> get(const KernelRegistrationInfo& info,
                                                          const CompilationOptions& options) const;

 private:
  [[nodiscard]] bool can_run(const Image& image) const;
  [[nodiscard]] const Image* best_image(const std::string& key) const;
  [[nodiscard]] std::string why_no_image() const;

  ComputeCapability gpu_;
  CudaVersion driver_;
  const Nvrtc* nvrtc_ = nullptr;
  std::string why_no_nvrtc_;
};

}  // namespace kiln::cuda
