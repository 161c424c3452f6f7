#pragma once

#include "device_driver.hpp"

namespace kiln::detail {

/// A device whose memory is the host's.
class HostDriver : public DeviceDriver {
 public:
  explicit HostDriver(std::string name) : DeviceDriver(std::move(name), Backend::cpu) {}

  std::shared_ptr<const CompiledKernel> prepare(const KernelRegistrationInfo& info,
                                                const CompilationOptions& options) final;
  void run_prepared(const Call& call, const CompiledKernel& /*kernel*/) final { run(call); }

  std::unique_ptr<Queue> open_queue() final;
  std::unique_ptr<Queue> wrap_queue(CUstream_st* native) final;

  std::byte* allocate(std::size_t bytes) final;
  void release(std::span<std::byte> memory) noexcept final;
  void fill(std::span<std::byte> memory, std::span<const std::byte> element) final;

 private:
  /// What the code that would run a kernel was built for. Throws if there is none.
  [[nodiscard]] virtual std::string_view architecture_of(const KernelRegistrationInfo& /*info*/) const {
    return name();
  }
};

}  // namespace kiln::detail
