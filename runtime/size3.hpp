#pragma once

#include <array>
#include <cstdint>

namespace kiln::detail {

using Size3 = std::array<std::int64_t, 3>;

/// Zero for an empty size, however long its other axes are.
constexpr std::int64_t volume(const Size3& size) {
  return size[0] == 0 || size[1] == 0 || size[2] == 0 ? 0 : size[0] * size[1] * size[2];
}

}  // namespace kiln::detail
