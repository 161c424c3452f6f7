// Ways of cutting a launch into boxes.
#pragma once

#include <kiln/detail/kernel_code.hpp>

#include "rounding.hpp"
#include "size3.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

namespace kiln::detail {

/// Equal boxes of whole gangs that cover a launch.
class Tiling {
 public:
  Tiling() = default;
  /// Boxes hold about `wanted` items. They take whole rows before they take more rows, unless there is a
  /// `width`: then they are no wider than that while there are rows to take, and go down before across.
  Tiling(const Size3& size, std::int64_t wanted, const Size3& gang, std::int64_t width) : size_(size) {
    std::int64_t gangs = divide_up(wanted, std::min(gang[0], size[0]) * std::min(gang[1], size[1]));
    if (width != 0) order_ = {1, 0, 2};
    for (int axis = 0; axis < 3; ++axis) {
      // A part of a gang joins the last box, in which a whole gang can overlap its neighbour to cover it.
      const std::int64_t available = std::max<std::int64_t>(size[axis] / gang[axis], 1);
      const std::int64_t most = axis == 0 && width != 0
                                    ? std::max(divide_up(width, gang[0]), gangs / divide_up(size[1], gang[1]))
                                    : gangs;
      // Spreads the gangs evenly, so that the last box is no sliver.
      const std::int64_t taken = divide_up(available, divide_up(available, std::min(gangs, most)));
      tile_[axis] = taken * gang[axis];
      counts_[axis] = divide_up(available, taken);
      gangs = width != 0 || taken == available ? std::max<std::int64_t>(gangs / taken, 1) : 1;
    }
  }

  [[nodiscard]] std::int64_t count() const { return volume(counts_); }

  [[nodiscard]] Box operator[](std::int64_t index) const {
    Box box{};
    for (const int axis : order_) {
      const std::int64_t place = index % counts_[axis];
      box.begin[axis] = place * tile_[axis];
      box.end[axis] = place + 1 == counts_[axis] ? size_[axis] : box.begin[axis] + tile_[axis];
      index /= counts_[axis];
    }
    return box;
  }

 private:
  Size3 size_{}, tile_{}, counts_{};
  std::array<int, 3> order_ = {0, 1, 2};
};

/// Calls `visit` with the five or fewer boxes that make up a flat range, X fastest.
template <class Visit>
void for_each_box(const Size3& size, std::int64_t start, std::int64_t end, const Visit& visit) {
  const Size3 strides = {1, size[0], size[0] * size[1]};
  while (start < end) {
    int axis = 2;
    while (start % strides[axis] != 0 || end - start < strides[axis]) --axis;
    Box box{};
    for (int other = 0; other < 3; ++other) {
      box.begin[other] = start / strides[other] % size[other];
      box.end[other] = other < axis ? size[other] : box.begin[other] + 1;
    }
    const std::int64_t steps = std::min((end - start) / strides[axis], size[axis] - box.begin[axis]);
    box.end[axis] = box.begin[axis] + steps;
    visit(box);
    start += steps * strides[axis];
  }
}

}  // namespace kiln::detail
