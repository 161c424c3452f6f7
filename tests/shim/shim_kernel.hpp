// Builds printed GPU source for the host, and launches it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

namespace kiln_shim {

enum class Dialect : std::uint8_t { cuda, metal };

/// One of the arguments that the CUDA entry takes.
struct Argument {
  const void* value;
  std::size_t size, alignment;
  bool is_address;

  template <class T>
  static Argument of(const T& value) {
    return {&value, sizeof(T), alignof(T), std::is_pointer_v<T>};  // NOLINT(bugprone-sizeof-expression)
  }
};

class ShimKernel {
 public:
  using Size = std::array<unsigned, 3>;

  /// Throws with the compiler's messages if the source does not build.
  ShimKernel(Dialect dialect, std::string_view source, std::string_view entry_point);
  /// One of several kernels in a loaded library, each of which gave `kiln_shim_launch` another name.
  ShimKernel(Dialect dialect, std::shared_ptr<void> library, std::string launcher)
      : dialect_(dialect), library_(std::move(library)), launcher_(std::move(launcher)) {}

  void launch(const Size& grid, const Size& block, unsigned shared_bytes,
              std::span<const Argument> arguments) const;

 private:
  Dialect dialect_;
  std::shared_ptr<void> library_;
  std::string launcher_ = "kiln_shim_launch";
};

}  // namespace kiln_shim
