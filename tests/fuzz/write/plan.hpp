// What is decided once for a whole kernel, so that its statements agree on types and on who owns what.
#pragma once

#include "random.hpp"
#include "types.hpp"

#include <array>
#include <string_view>

namespace fuzz {

inline constexpr std::array<const char*, 3> id_names = {"x", "y", "z"}, size_names = {"w", "h", "d"};

/// What a buffer holds: a struct if `record` is set, else `scalar`.
struct Element {
  Scalar scalar;
  const Record* record = nullptr;

  [[nodiscard]] std::string_view name() const { return record != nullptr ? record->name : scalar.name; }
};

/// What becomes of the items outside the `w` by `h` by `d` box.
enum class Guard {
  none,     ///< The launch has no such items.
  returns,  ///< They return at once.
  encloses,
  counts,  ///< They count themselves before they return, so the test is no guard at all.
  waits    ///< They take part in what their group does, and skip the rest.
};

struct Plan {
  bool stores_once;   ///< As image filters and transposes do.
  bool is_large;      ///< Few are: they take long to compile, and hide a wrong value more often.
  bool is_pointwise;  ///< Most statements use the ids only to find the item's own elements.
  int dimensions;
  Scalar id;
  Guard guard;
  int margin;  ///< The guard also turns away the items this close to a border.
  bool infers_extent, is_serial, uses_groups;
  std::array<int, 3> group;
  bool is_pitched, is_image_a_view, is_tile_a_parameter;
  int stride;  ///< How many elements of `wide`, `out`, `same` and `other` belong to each item.
  bool is_planar;

  std::array<Scalar, 3> variables;
  Element image, out;
  Scalar wide, table, lut, factors, other, array, bins, reduced, tile;
  int array_size;
  std::string_view bin_update;  ///< The one atomic operation on `bins`, so that their order cannot matter.

  [[nodiscard]] int group_items() const { return group[0] * group[1] * group[2]; }
};

Plan make_plan(Random& random);

}  // namespace fuzz
