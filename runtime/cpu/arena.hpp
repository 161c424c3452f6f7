// All that touches oneTBB.
#pragma once

#include <functional>

namespace kiln::detail {

/// How many threads a launch from this thread may use.
int worker_count();

/// Calls `work` once for each index below `workers`, each on a thread of its own if oneTBB has enough.
void on_each_worker(int workers, const std::function<void(int)>& work);

}  // namespace kiln::detail
