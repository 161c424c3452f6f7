#pragma once

#include "harness/contestant.hpp"

#include <vector>

namespace bench {

/// Kiln running saxpy through each of its ways in, the typed launch first. The count of elements must be a
/// multiple of 3.
std::vector<Contestant> ways_in();

}  // namespace bench
