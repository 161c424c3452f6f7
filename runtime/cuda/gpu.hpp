#pragma once

#include "cuda/context.hpp"
#include "cuda/program.hpp"
#include "cuda/supplier.hpp"
#include "device_driver.hpp"

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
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
  std::shared_ptr<const CompiledKernel> compile(const KernelRegistrationInfo& info,
                                                const CompilationOptions& options) const;
  std::shared_ptr<const CompiledKernel> load(CompiledKernel kernel, const CompilationOptions& options);
  /// With the default options. It is kept from its first use on.
  Program& program(const KernelRegistrationInfo& info);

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
  void run_and_wait(const detail::Call& call, const Launchable& launchable) const;

  Supplier supplier_;  // First, so that a GPU for which there is no code gets no context.
  Context context_;
  std::mutex programs_mutex_;
  /// By the hash of their source: an address may be reused after a library is unloaded.
  std::unordered_map<std::uint64_t, Program> programs_;
  /// Lets a warm launch find its program without the lock.
  std::array<std::atomic<decltype(programs_)::value_type*>, 256> recent_programs_{};
};

}  // namespace kiln::cuda
