#pragma once

#include <cstdint>

namespace kiln::detail {

/// For a value that is not negative and a divisor that is positive, as is `round_up`.
constexpr std::int64_t divide_up(std::int64_t value, std::int64_t divisor) {
  return value == 0 ? 0 : (value - 1) / divisor + 1;
}

constexpr std::int64_t round_up(std::int64_t value, std::int64_t multiple) {
  return divide_up(value, multiple) * multiple;
}

/// Towards minus infinity, for any value and a divisor that is positive.
constexpr std::int64_t divide_down(std::int64_t value, std::int64_t divisor) {
  return value < 0 ? (value + 1) / divisor - 1 : value / divisor;
}

}  // namespace kiln::detail
