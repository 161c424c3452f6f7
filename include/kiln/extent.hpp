#pragma once

#include <array>
#include <concepts>
#include <cstdint>

namespace kiln {

/// How many work items a launch has on each axis, and the id of the first.
struct Extent {
  std::array<std::int64_t, 3> size;
  std::array<std::int64_t, 3> origin = {};

  template <std::integral X, std::integral Y = int, std::integral Z = int>
  constexpr explicit Extent(X x, Y y = 1, Z z = 1) : size(widen(x, y, z)) {}

  /// The same size, with ids that start at the given place.
  template <std::integral X, std::integral Y = int, std::integral Z = int>
  [[nodiscard]] constexpr Extent at(X x, Y y = 0, Z z = 0) const {
    Extent moved = *this;
    moved.origin = widen(x, y, z);
    return moved;
  }

  friend constexpr bool operator==(const Extent&, const Extent&) = default;

 private:
  template <class... Integer>
  static constexpr std::array<std::int64_t, 3> widen(Integer... value) {
    return {static_cast<std::int64_t>(value)...};
  }
};

}  // namespace kiln
