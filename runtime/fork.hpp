#pragma once

namespace kiln::detail {

/// How many forks lie between this process and the one that loaded Kiln. Threads and GPU contexts belong
/// to the depth at which they were made.
int fork_depth();

}  // namespace kiln::detail
