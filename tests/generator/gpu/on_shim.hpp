#pragma once

#include "shim_kernel.hpp"

#include <kiln/kiln.hpp>

namespace printed {

using kiln_shim::Dialect;

/// Runs a call's printed source as a GPU runtime would, but in place and always as several launches.
kiln::detail::Failure run_on_shim(const kiln_shim::ShimKernel& kernel, const kiln::detail::Call& call);
/// Builds the source first.
kiln::detail::Failure run_on_shim(Dialect dialect, const kiln::detail::Call& call);

template <auto Kernel, class... Arguments>
kiln::detail::Failure launch_on_shim(Dialect dialect, Arguments&&... arguments) {
  return run_on_shim(dialect, kiln::detail::Call::typed<Kernel>(std::forward<Arguments>(arguments)...));
}

/// Empty, with nothing run, if the variant is not right for the call.
std::optional<kiln::detail::Failure> run_on_shim(const kiln_shim::ShimKernel& kernel,
                                                 const kiln::detail::CudaVariant& variant,
                                                 const kiln::detail::Call& call);

}  // namespace printed
