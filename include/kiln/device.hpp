#pragma once

#include <kiln/compilation_options.hpp>
#include <kiln/detail/call.hpp>
#include <kiln/registry.hpp>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#pragma GCC visibility push(default)
namespace kiln {

class ManagedCompiledKernel;

namespace detail {
class DeviceDriver;
}

/// A place where kernels run. Cheap to copy, and valid for the life of the process.
class Device {
 public:
  /// The one that KILN_DEVICE names; without it, the first usable GPU, else the CPU. MPI ranks on
  /// one node take its GPUs in turn.
  static Device current();
  static Device cpu();
  /// Throws, saying why, if that GPU is absent or unusable.
  static Device cuda(int index = 0);
  /// Runs the plain function as your own compiler built it, so debuggers and sanitizers work on it.
  static Device reference();

  [[nodiscard]] const std::string& name() const;
  [[nodiscard]] Backend backend() const;

  /// Runs a kernel, whose results are there on return. The first argument may be an Extent.
  template <auto Kernel, class... Arguments>
  [[gnu::visibility("hidden")]] void launch(Arguments&&... arguments) const {
    run(detail::Call::typed<Kernel>(std::forward<Arguments>(arguments)...));
  }

  /// The same, by name or full name, with the arguments checked at run time.
  template <class... Arguments>
  void launch(std::string_view name, Arguments&&... arguments) const {
    run(detail::Call::checked(registry().at(name), std::forward<Arguments>(arguments)...));
  }

  /// Compiles and loads a kernel now, so that no launch has to. Needs <kiln/compiled_kernel.hpp>.
  template <auto Kernel>
  [[nodiscard, gnu::visibility("hidden")]] ManagedCompiledKernel prepare(
      const CompilationOptions& options = {}) const;
  [[nodiscard]] ManagedCompiledKernel prepare(std::string_view name,
                                              const CompilationOptions& options = {}) const;

  friend bool operator==(const Device&, const Device&) = default;

  explicit Device(detail::DeviceDriver& driver) : driver_(&driver) {}
  [[nodiscard]] detail::DeviceDriver& driver() const { return *driver_; }

 private:
  void run(const detail::Call& call) const;

  detail::DeviceDriver* driver_;
};

/// Every usable device: the GPUs, the CPU, then `reference`.
std::vector<Device> devices();

/// Launches on the current device.
template <auto Kernel, class... Arguments>
[[gnu::visibility("hidden")]] void launch(Arguments&&... arguments) {
  Device::current().launch<Kernel>(std::forward<Arguments>(arguments)...);
}

template <class... Arguments>
void launch(std::string_view name, Arguments&&... arguments) {
  Device::current().launch(name, std::forward<Arguments>(arguments)...);
}

}  // namespace kiln
#pragma GCC visibility pop
