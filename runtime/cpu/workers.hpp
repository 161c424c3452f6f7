#pragma once

#include <cstdint>
#include <functional>

namespace kiln::detail {

/// Calls `run` once for each index below `count`, on the caller and on oneTBB's workers.
void run_in_parallel(std::int64_t count, const std::function<void(std::int64_t)>& run);

}  // namespace kiln::detail
