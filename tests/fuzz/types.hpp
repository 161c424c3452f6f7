// The types of the random kernels' data. The writer spells them, and the runner fills and compares them.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string_view>

namespace fuzz {

struct Scalar {
  std::string_view name;
  std::size_t size;
  bool is_float = false;

  friend bool operator==(const Scalar&, const Scalar&) = default;
};

inline constexpr Scalar i8{"i8", 1}, u8{"u8", 1}, i16{"i16", 2}, u16{"u16", 2}, i32{"i32", 4}, u32{"u32", 4},
    i64{"i64", 8}, u64{"u64", 8}, f32{"f32", 4, true}, f64{"f64", 8, true};
inline constexpr std::array scalars = {i8, u8, i16, u16, i32, u32, i64, u64, f32, f64};

/// A struct whose members are `m0`, `m1` and so on.
struct Record {
  std::string_view name;
  std::span<const Scalar> members;
};

inline constexpr std::array pair_members = {f64, f64};
inline constexpr std::array point_members = {f32, f32, f32};
inline constexpr std::array pixel_members = {u8, u8, u8};
inline constexpr std::array cell_members = {i32, f32, u32, f32};
inline constexpr std::array padded_members = {i8, f32, u16, i64, i16};
inline constexpr std::array records = {Record{"Pair", pair_members}, Record{"Point", point_members},
                                       Record{"Pixel", pixel_members}, Record{"Cell", cell_members},
                                       Record{"Padded", padded_members}};

}  // namespace fuzz
