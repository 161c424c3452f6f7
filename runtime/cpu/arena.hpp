// All that touches oneTBB.
#pragma once

namespace kiln::detail {

/// How many threads a launch from this thread may use.
int worker_count();

/// Has one of oneTBB's threads run a task, when it has one to spare. False if it never will.
bool enqueue(void (*task)(void*), void* argument);

}  // namespace kiln::detail
