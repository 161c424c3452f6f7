// The words in which CUDA-C and the Metal Shading Language differ.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <array>
#include <cstdint>
#include <string>

namespace kiln::gen::gpu {

enum class Space : std::uint8_t { device, constant, group, thread };

struct Dialect {
  llvm::StringRef name;
  llvm::StringRef int64, int64_suffix, half;
  llvm::StringRef function;  ///< Goes before each function but the entry.
  llvm::StringRef table;     ///< Goes before a constant at file scope.
  llvm::StringRef shared;    ///< Goes before a variable of the group.
  /// What a pointer or reference into each Space needs.
  std::array<llvm::StringRef, 4> spaces;
  llvm::StringRef barrier, bit_cast;
  llvm::StringRef math_scope, float_math_suffix;
  std::uint64_t most_shared_bytes, most_parameter_bytes;
  bool is_metal;

  [[nodiscard]] std::string qualifiers(Space space, bool is_read_only) const {
    const llvm::StringRef word = spaces[static_cast<int>(space)];
    return (is_read_only && word != "constant " ? "const " : "") + word.str();
  }
};

inline constexpr Dialect cuda{.name = "CUDA",
                              .int64 = "long long",
                              .int64_suffix = "LL",
                              .half = "kiln::half",
                              .function = "static __device__ __forceinline__ ",
                              .table = "static __device__ const ",
                              .shared = "__shared__ ",
                              .spaces = {},
                              .barrier = "__syncthreads()",
                              .bit_cast = "kiln::bit_cast",
                              .math_scope = "",
                              .float_math_suffix = "f",
                              .most_shared_bytes = 48 << 10,
                              .most_parameter_bytes = 32764,
                              .is_metal = false};

inline constexpr Dialect metal{.name = "Metal",
                               .int64 = "long",
                               .int64_suffix = "L",
                               .half = "half",
                               .function = "static inline ",
                               .table = "constant ",
                               .shared = "threadgroup ",
                               .spaces = {"device ", "constant ", "threadgroup ", "thread "},
                               .barrier =
                                   "metal::threadgroup_barrier(metal::mem_flags::mem_device | "
                                   "metal::mem_flags::mem_threadgroup)",
                               .bit_cast = "as_type",
                               .math_scope = "metal::precise::",
                               .float_math_suffix = "",
                               .most_shared_bytes = 32 << 10,
                               .most_parameter_bytes = UINT64_MAX,
                               .is_metal = true};

}  // namespace kiln::gen::gpu
