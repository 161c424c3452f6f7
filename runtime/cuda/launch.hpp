#pragma once

#include <kiln/compiled_kernel.hpp>

#include "cuda/failure_log.hpp"
#include "cuda/geometry.hpp"
#include "cuda/lane.hpp"

namespace kiln::cuda {

/// A loaded kernel, and how to launch it for one call.
struct Launchable {
  const CompiledKernel& kernel;
  std::span<const detail::CudaArgument> arguments;
  Geometry geometry;
  std::optional<detail::Box> inside;  ///< The interior, if the kernel is a tuned variant.
};

/// Queues a call, or throws before anything is written. Returns at once unless the host has a part in it,
/// through host memory or a reduction that it has to finish: it then waits, which keeps the lane's launches
/// in order.
void launch(const detail::Call& call, const Launchable& launchable, const Lane& lane, FailureLog& failures);

}  // namespace kiln::cuda
