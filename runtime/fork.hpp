#pragma once

namespace kiln::detail {

/// How many forks lie between this process and the one that loaded Kiln. Threads and GPU contexts belong
/// to the depth at which they were made.
int fork_depth();

/// Whether an ancestor had started threads when it forked. They, and any lock they held, are gone here.
bool fork_lost_threads();

}  // namespace kiln::detail
