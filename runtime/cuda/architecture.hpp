#pragma once

#include <kiln/compiled_kernel.hpp>

#include <string>
#include <string_view>

namespace kiln::cuda {

/// Reads `sm_90`, `sm_90a`, `sm_100f` or `compute_90`, and throws on anything else.
ComputeCapability parse_architecture(std::string_view name);

/// NVIDIA's tools write 9.0 as 90.
constexpr int as_number(ComputeCapability capability) { return capability.major * 10 + capability.minor; }
constexpr ComputeCapability as_capability(int number) { return {number / 10, number % 10}; }

inline std::string name_of(ComputeCapability capability) {
  return "sm_" + std::to_string(as_number(capability));
}

}  // namespace kiln::cuda
