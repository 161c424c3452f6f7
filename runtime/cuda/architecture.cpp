#include "cuda/architecture.hpp"

#include "environment.hpp"
#include "fail.hpp"

namespace kiln::cuda {

ComputeCapability parse_architecture(std::string_view name) {
  if (name.starts_with("sm_") || name.starts_with("compute_")) {
    std::string_view digits = name.substr(name.find('_') + 1);
    if (digits.ends_with('a') || digits.ends_with('f')) digits.remove_suffix(1);
    const auto number = detail::parse_integer(digits);
    if (number && *number >= 10) return as_capability(*number);
  }
  detail::fail("'", name, "' is no CUDA architecture; write one as sm_90 or compute_90");
}

}  // namespace kiln::cuda
