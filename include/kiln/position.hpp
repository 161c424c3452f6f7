#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <limits>

namespace kiln {

template <class T>
struct Index3 {
  T x, y, z;
};

namespace detail {

enum class Position : int { thread_id, extent, local_id, group_id, group_size };

#ifdef KILN_GENERATOR
// Lowering turns these into arguments of the work item, and notes `largest` for the launch to check.
extern "C" [[gnu::const]] std::int32_t kiln_position32(Position, int axis, std::int64_t largest) noexcept;
extern "C" [[gnu::const]] std::int64_t kiln_position64(Position, int axis, std::int64_t largest) noexcept;

template <class T>
T position(Position which, int axis) {
  constexpr auto largest = static_cast<std::int64_t>(
      std::min<std::uint64_t>(std::numeric_limits<T>::max(), std::numeric_limits<std::int64_t>::max()));
  if constexpr (sizeof(T) <= sizeof(std::int32_t))
    return static_cast<T>(kiln_position32(which, axis, largest));
  return static_cast<T>(kiln_position64(which, axis, largest));
}
#else
/// Where the `reference` device is. Throws outside a launch.
[[gnu::visibility("default")]] std::int64_t current_position(Position which, int axis);

template <class T>
T position(Position which, int axis) {
  return static_cast<T>(current_position(which, axis));
}
#endif

template <class T>
Index3<T> position(Position which) {
  return {position<T>(which, 0), position<T>(which, 1), position<T>(which, 2)};
}

}  // namespace detail

/// This work item's place in the whole launch.
template <std::integral T = int>
Index3<T> thread_id() {
  return detail::position<T>(detail::Position::thread_id);
}

/// The size really launched.
template <std::integral T = int>
Index3<T> extent() {
  return detail::position<T>(detail::Position::extent);
}

}  // namespace kiln
