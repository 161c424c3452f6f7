#pragma once

#include <kiln/compiled_kernel.hpp>

#include "cuda/failure_log.hpp"
#include "cuda/lane.hpp"

namespace kiln::cuda {

/// A loaded kernel, with what every launch of it would otherwise work out again.
struct Launchable {
  const CompiledKernel& kernel;
  int block_size;
};

/// Queues a call, or throws before anything is written. Returns at once unless the host has a part in it,
/// through host memory or a reduction: it then waits, which keeps the lane's launches in order.
void launch(const detail::Call& call, const Launchable& launchable, const Lane& lane, FailureLog& failures);

}  // namespace kiln::cuda
