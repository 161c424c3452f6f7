#pragma once

#include "cuda/context.hpp"
#include "cuda/launch.hpp"
#include "cuda/nvrtc.hpp"
#include "device_driver.hpp"

#include <cstdint>
#include <shared_mutex>
#include <unordered_map>

namespace kiln::cuda {

/// One NVIDIA GPU as a device.
class Gpu final : public detail::DeviceDriver {
 public:
  /// Throws if `device` is no GPU.
  static Gpu& of(Device device);

  /// Throws if the GPU cannot be used.
  explicit Gpu(const GpuProperties& properties);

  [[nodiscard]] const Context& context() const { return context_; }
  /// Compiled with the default options and loaded on first use, and then kept.
  Launchable launchable(const KernelRegistrationInfo& info);

  void run(const detail::Call& call) override;

  std::shared_ptr<const CompiledKernel> prepare(const KernelRegistrationInfo& info,
                                                const CompilationOptions& options) override;
  void run_prepared(const detail::Call& call, const CompiledKernel& kernel) override;

  std::unique_ptr<detail::Queue> open_queue() override;
  std::unique_ptr<detail::Queue> wrap_queue(CUstream native) override;

  std::byte* allocate(std::size_t bytes) override;
  void release(std::span<std::byte> memory) noexcept override;
  void fill(std::span<std::byte> memory, std::span<const std::byte> element) override;

 private:
  struct Loaded {
    std::shared_ptr<const CompiledKernel> kernel;
    int block_size;
  };

  void run_and_wait(const detail::Call& call, const Launchable& launchable) const;

  const Nvrtc& nvrtc_;  // First, so that a GPU that has no compiler gets no context.
  Context context_;
  std::shared_mutex loaded_mutex_;
  /// By the hash of their source: an address may be reused after a library is unloaded.
  std::unordered_map<std::uint64_t, Loaded> loaded_;
};

}  // namespace kiln::cuda
