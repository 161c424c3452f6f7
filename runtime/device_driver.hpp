#pragma once

#include <kiln/compilation_options.hpp>
#include <kiln/detail/call.hpp>

#include "queue.hpp"
#include "trace/trace.hpp"

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <utility>

namespace kiln {
struct CompiledKernel;
}

namespace kiln::detail {

/// What a kind of device implements. Drivers are never destroyed, so static Buffers may outlive main.
class DeviceDriver {
 public:
  DeviceDriver(std::string name, Backend backend) : name_(std::move(name)), backend_(backend) {}
  DeviceDriver(const DeviceDriver&) = delete;
  DeviceDriver& operator=(const DeviceDriver&) = delete;
  virtual ~DeviceDriver() = default;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] Backend backend() const { return backend_; }

  /// Returns when the results are there.
  virtual void run(const Call& call) = 0;

  virtual std::shared_ptr<const CompiledKernel> prepare(const KernelRegistrationInfo& info,
                                                        const CompilationOptions& options) = 0;
  /// As `run`, with what `prepare` gave.
  virtual void run_prepared(const Call& call, const CompiledKernel& kernel) = 0;

  virtual std::unique_ptr<Queue> open_queue() = 0;
  virtual std::unique_ptr<Queue> wrap_queue(CUstream_st* native) = 0;

  /// Zeroed, and aligned to `block_alignment`. `bytes` is not zero.
  virtual std::byte* allocate(std::size_t bytes) = 0;
  virtual void release(std::span<std::byte> memory) noexcept = 0;
  virtual void fill(std::span<std::byte> memory, std::span<const std::byte> element) = 0;

 private:
  std::string name_;
  Backend backend_;
};

/// `driver.run(call)`, shown to the trace and to profilers.
inline void run_traced(const Call& call, DeviceDriver& driver) {
  trace::record([&] { return trace::launch(call, driver.name()); }, [&] { driver.run(call); });
}

DeviceDriver& cpu_driver();
DeviceDriver& reference_driver();

/// `wanted`, or the CPU for a kernel that lacks the back end of `wanted`.
DeviceDriver& driver_for(const KernelRegistrationInfo& info, DeviceDriver& wanted);
/// The same, but refuses a launch that would hand GPU memory to the host, and warns of one that
/// KILN_CHECK cannot check.
DeviceDriver& driver_for(const Call& call, DeviceDriver& wanted);

}  // namespace kiln::detail
