#pragma once

#include <optional>

namespace kiln::detail {

/// How many threads this process may run without crowding the other ranks of its job on this node.
/// Nothing if it has its processors to itself.
std::optional<int> threads_of_rank();

}  // namespace kiln::detail
