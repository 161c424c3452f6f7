#pragma once

#include <type_traits>

namespace kiln {

template <class T>
struct Constant {
  T value;
};

/// Passes a number that a GPU compiles into the kernel, so that loops unroll and divisions fold. Each new
/// value costs a compilation. On the CPU it is an ordinary argument.
template <class T>
  requires std::is_arithmetic_v<T> || std::is_enum_v<T>
constexpr Constant<T> constant(T value) {
  return {value};
}

namespace detail {

template <class T>
constexpr bool is_constant = false;
template <class T>
constexpr bool is_constant<Constant<T>> = true;

}  // namespace detail
}  // namespace kiln
