#pragma once

#include <kiln/detail/argument.hpp>

#include <cstddef>
#include <cstdint>

namespace kiln::detail {

/// Calls `visitor` with a value of the arithmetic type that has this kind and size.
template <class Visitor>
auto visit_number(Number number, std::size_t size, const Visitor& visitor) {
  if (number == Number::boolean) return visitor(bool{});
  if (number == Number::floating) {
    if (size == sizeof(Half)) return visitor(Half{});
    return size == sizeof(float) ? visitor(float{}) : visitor(double{});
  }
  const bool is_signed = number == Number::signed_integer;
  switch (size) {
    case 1: return is_signed ? visitor(std::int8_t{}) : visitor(std::uint8_t{});
    case 2: return is_signed ? visitor(std::int16_t{}) : visitor(std::uint16_t{});
    case 4: return is_signed ? visitor(std::int32_t{}) : visitor(std::uint32_t{});
    default: return is_signed ? visitor(std::int64_t{}) : visitor(std::uint64_t{});
  }
}

}  // namespace kiln::detail
