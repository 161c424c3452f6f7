// Linux often wakes a thread on its waker's processor, above all in a virtual machine, and may leave the two
// there for tens of milliseconds while other processors idle.
#pragma once

#include <sched.h>

namespace kiln::detail {

/// Moves the calling thread to a processor that it may use and that is not `taken`, if there is one. The
/// thread's affinity is afterwards as it was.
void move_away_from(const cpu_set_t& taken);

}  // namespace kiln::detail
