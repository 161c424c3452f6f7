#pragma once

#include <kiln/cuda/launch_config.hpp>

#include "cuda/api.hpp"

#include <cstddef>
#include <string>

namespace kiln::cuda {

/// What the driver says of a GPU, which takes no context to ask.
struct GpuProperties {
  static GpuProperties of(int ordinal);

  int ordinal;
  CUdevice device;
  std::string name;  ///< As `cuda:0 (NVIDIA H100)`.
  DeviceLimits limits;
  std::size_t memory_bytes;
  bool has_memory_pools;
};

/// A GPU's primary context, which Kiln shares with the program's own CUDA code, and so never resets or
/// releases; and Kiln's memory in it.
class Context {
 public:
  /// Makes the context current on this thread, and afterwards restores what was. Whatever touches a
  /// stream, memory or a module needs one.
  class Scope {
   public:
    explicit Scope(const Context& context);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    const Api& api_ = api();
  };

  explicit Context(GpuProperties gpu);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  [[nodiscard]] const GpuProperties& gpu() const { return gpu_; }
  [[nodiscard]] CUcontext handle() const { return handle_; }

  /// For work that follows in `stream`. Aligned to `allocation_alignment`, and not cleared.
  [[nodiscard]] CUdeviceptr allocate(std::size_t bytes, CUstream stream) const;
  /// Once the work that is now in `stream` has ended.
  void free(CUdeviceptr memory, CUstream stream) const;

  static constexpr std::size_t allocation_alignment = 256;

 private:
  GpuProperties gpu_;
  CUcontext handle_ = nullptr;
  CUmemoryPool pool_ = nullptr;
};

}  // namespace kiln::cuda
