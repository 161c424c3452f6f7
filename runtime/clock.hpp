#pragma once

#include <chrono>

namespace kiln::detail {

using Clock = std::chrono::steady_clock;
using Nanoseconds = std::chrono::duration<float, std::nano>;

}  // namespace kiln::detail
