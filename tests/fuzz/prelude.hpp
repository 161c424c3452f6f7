// What every random kernel is compiled with: arithmetic that has one right result for any operands.
#pragma once

#include <kiln/kernel.hpp>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <type_traits>

using i8 = std::int8_t;
using u8 = std::uint8_t;
using i16 = std::int16_t;
using u16 = std::uint16_t;
using i32 = std::int32_t;
using u32 = std::uint32_t;
using i64 = std::int64_t;
using u64 = std::uint64_t;
using f32 = float;
using f64 = double;

/// The type in which arithmetic on `T` cannot overflow.
template <class T>
using Wrapping =
    std::conditional_t<std::is_floating_point_v<T>, T, std::conditional_t<sizeof(T) == 8, u64, u32>>;

// As functions, these are never fused with one another, so every device gives the same bits.
template <class T>
T add(T a, T b) {
  return static_cast<T>(static_cast<Wrapping<T>>(a) + static_cast<Wrapping<T>>(b));
}

template <class T>
T subtract(T a, T b) {
  return static_cast<T>(static_cast<Wrapping<T>>(a) - static_cast<Wrapping<T>>(b));
}

template <class T>
T multiply(T a, T b) {
  return static_cast<T>(static_cast<Wrapping<T>>(a) * static_cast<Wrapping<T>>(b));
}

template <class T>
bool can_divide_by(T divisor) {
  return std::is_floating_point_v<T> || (divisor != 0 && divisor != static_cast<T>(-1));
}

template <class T>
T divide(T a, T b) {
  return can_divide_by(b) ? static_cast<T>(a / b) : a;
}

template <class T>
T modulo(T a, T b) {
  return can_divide_by(b) ? static_cast<T>(a % b) : a;
}

template <class T>
T shift_left(T a, T count) {
  return static_cast<T>(static_cast<Wrapping<T>>(a) << (count & (8 * sizeof(T) - 1)));
}

/// A lane that fails the test would shift too far.
template <class T>
T shift_right(T a, T count) {
  return static_cast<u64>(count) < 8 * sizeof(T) ? static_cast<T>(a >> count) : a;
}

/// To an integer, where the float is in its range.
template <class T, class Float>
T truncate(Float value) {
  constexpr Float limit = static_cast<Float>(std::numeric_limits<T>::max() / 2);
  return value > (std::is_signed_v<T> ? -limit : 0) && value < limit ? static_cast<T>(value) : T{3};
}

/// Depends on every bit of a value, except for those that tell one NaN from another.
template <class T>
u32 fingerprint(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return value != value ? 1
                          : fingerprint(std::bit_cast<std::conditional_t<sizeof(T) == 8, u64, u32>>(value));
  } else if constexpr (sizeof(T) == 8) {
    return static_cast<u32>(value) + 3 * static_cast<u32>(value >> 32);
  } else {
    return static_cast<u32>(value);
  }
}

template <class T>
void add_by_exchange(T& place, T value) {
  for (T expected = 0;;) {
    const T old = kiln::atomic_compare_exchange(place, expected, add(expected, value));
    if (old == expected) return;
    expected = old;
  }
}
