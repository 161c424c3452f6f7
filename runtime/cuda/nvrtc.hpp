#pragma once

#include <kiln/compiled_kernel.hpp>

#include "cuda/attempted.hpp"
#include "cuda/version.hpp"

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

namespace kiln::cuda {

/// One installation of NVRTC. Loading it takes milliseconds, which a cache hit must not pay, so only
/// what needs the library loads it, and throws if it is broken.
class Nvrtc {
 public:
  struct Output {
    std::string ptx;
    std::vector<std::byte> cubin;
    std::string log;
  };

  explicit Nvrtc(std::filesystem::path file);
  Nvrtc(const Nvrtc&) = delete;
  Nvrtc& operator=(const Nvrtc&) = delete;
  ~Nvrtc();

  /// Differs between builds of the compiler, which its version does not: that omits the patch level.
  [[nodiscard]] const std::string& identity() const { return identity_; }

  [[nodiscard]] CudaVersion version() const;
  /// The newest architecture that it knows and whose code runs on `capability`. Throws if there is none.
  [[nodiscard]] ComputeCapability target_for(ComputeCapability capability) const;
  /// A failure carries the log.
  [[nodiscard]] Output compile(const KernelRegistrationInfo& info,
                               const std::vector<std::string>& flags) const;

 private:
  struct Library;
  [[nodiscard]] const Library& library() const;

  std::filesystem::path file_;
  std::string identity_;
  mutable Attempted<Library> library_;
};

}  // namespace kiln::cuda
