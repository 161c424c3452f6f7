#pragma once

#include <kiln/compilation_options.hpp>
#include <kiln/device.hpp>

#include <chrono>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <future>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

struct CUmod_st;
struct CUfunc_st;

#pragma GCC visibility push(default)
namespace kiln {

struct ComputeCapability {
  int major = 0;
  int minor = 0;

  friend auto operator<=>(const ComputeCapability&, const ComputeCapability&) = default;
};

/// What a kernel uses. All are zero for PTX that no driver has compiled yet.
struct KernelAttributes {
  int registers = 0;             ///< For each thread.
  std::size_t shared_bytes = 0;  ///< For each block, without what a launch adds.
  std::size_t local_bytes = 0;   ///< For each thread: private arrays and spilled registers.
  std::size_t constant_bytes = 0;

  friend bool operator==(const KernelAttributes&, const KernelAttributes&) = default;
};

/// A kernel as one compiler built it for one architecture.
struct CompiledKernel {
  std::string name;
  std::string entry_point;
  std::string architecture;  ///< As `sm_90`; on the CPU, the instruction set.
  ComputeCapability compute_capability;
  std::optional<Device> target_device;  ///< Once loaded.

  std::string ptx;
  std::vector<std::byte> cubin;  ///< Empty for an architecture that is newer than the compiler.

  std::string compilation_log;
  std::chrono::nanoseconds compilation_time = {};
  std::chrono::system_clock::time_point compiled_at;
  std::uint64_t source_hash = 0;
  bool loaded_from_cache = false;

  int max_threads_per_block = 0;
  std::size_t required_shared_memory = 0;
  KernelAttributes attributes;

  CUmod_st* module_handle = nullptr;     ///< A `CUmodule`, once loaded; valid while this object lives.
  CUfunc_st* function_handle = nullptr;  ///< A `CUfunction`, likewise.

  /// What gets loaded: the cubin, or else the PTX.
  [[nodiscard]] std::span<const std::byte> binary() const {
    return cubin.empty() ? std::as_bytes(std::span(ptx)) : std::span(cubin);
  }
};

/// An entry of the cache of compiled kernels.
struct CachedKernel {
  std::string name;
  std::string cache_key;
  std::uint64_t source_hash = 0;
  std::uint64_t options_hash = 0;
  std::string architecture;
  std::span<const std::byte> binary;  ///< Part of `kernel`.
  std::shared_ptr<const CompiledKernel> kernel;
  std::size_t size = 0;  ///< The bytes that it counts for against the cache's capacity.
  std::chrono::system_clock::time_point compilation_time;
  std::chrono::system_clock::time_point created_at;
  std::chrono::system_clock::time_point last_access_time;
  std::uint64_t access_count = 0;  ///< Of this process, counting the request that compiled it.
};

/// A kernel that is ready to run on one device, and the times of its runs. Thread-safe. Copies share
/// both.
class ManagedCompiledKernel {
 public:
  using Duration = std::chrono::duration<double, std::nano>;

  ManagedCompiledKernel(Device device, const KernelRegistrationInfo& info,
                        const CompilationOptions& options = {});
  // Declared so that moving copies, and no object is ever left empty.
  ManagedCompiledKernel(const ManagedCompiledKernel&) = default;
  ManagedCompiledKernel& operator=(const ManagedCompiledKernel&) = default;

  [[nodiscard]] std::string_view name() const { return info_->name; }
  [[nodiscard]] Device device() const { return device_; }
  /// Null once disposed.
  [[nodiscard]] std::shared_ptr<const CompiledKernel> kernel() const;
  [[nodiscard]] std::chrono::system_clock::time_point compilation_time() const;

  /// As Device::launch by name. Records how long a launch that succeeds takes, copies included.
  template <class... Arguments>
  void launch(Arguments&&... arguments) const {
    run(detail::Call::checked(*info_, std::forward<Arguments>(arguments)...));
  }

  /// Throws unless `duration` is finite and not negative.
  void record_execution(Duration duration) const;
  [[nodiscard]] std::uint64_t execution_count() const;
  [[nodiscard]] Duration total_execution_time() const;
  /// Zero before any run.
  [[nodiscard]] Duration average_execution_time() const;

  /// Refuses further launches. The future is ready when those in flight have ended and the kernel is
  /// released.
  std::future<void> dispose_async();

 private:
  struct State;

  void run(const detail::Call& call) const;

  Device device_;
  const KernelRegistrationInfo* info_;
  std::shared_ptr<State> state_;
};

template <auto Kernel>
ManagedCompiledKernel Device::prepare(const CompilationOptions& options) const {
  return {*this, info<Kernel>(), options};
}

}  // namespace kiln
#pragma GCC visibility pop
