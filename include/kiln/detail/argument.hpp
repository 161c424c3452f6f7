// Describes what a caller passed to a launch by name, for the runtime to check and convert.
#pragma once

#include <kiln/detail/kernel_code.hpp>

#include <concepts>
#include <cstddef>
#include <memory>
#include <ranges>
#include <type_traits>
#include <typeinfo>

namespace kiln::detail {

template <class T>
constexpr Number number_kind() {
  if constexpr (std::same_as<T, bool>) return Number::boolean;
  if constexpr (std::integral<T>)
    return std::is_signed_v<T> ? Number::signed_integer : Number::unsigned_integer;
#ifdef __FLT16_MAX__
  if constexpr (std::same_as<T, _Float16>) return Number::floating;
#endif
  return std::floating_point<T> ? Number::floating : Number::none;
}

template <class T>
TypeId type_id() {
  if constexpr (number_kind<T>() != Number::none) {
    return {{}, number_kind<T>(), sizeof(T)};
  } else {
#ifdef __cpp_rtti
    return {typeid(T).name(), Number::none, sizeof(T)};
#else
    return {{}, Number::none, sizeof(T)};
#endif
  }
}

/// A Buffer stands for its span.
template <class T>
concept DeviceBuffer = requires { typename std::remove_cvref_t<T>::is_kiln_buffer; };

template <class T>
concept BufferLike = DeviceBuffer<T> || (std::ranges::contiguous_range<T> && std::ranges::sized_range<T>);

template <BufferLike T>
auto as_span(T&& buffer) {
  if constexpr (DeviceBuffer<T>) {
    return buffer.span();
  } else {
    using Element = std::remove_reference_t<std::ranges::range_reference_t<T>>;
    // What a kernel wrote to a temporary container would be lost.
    using Visible = std::conditional_t<std::ranges::borrowed_range<T>, Element, const Element>;
    return std::span<Visible>(std::ranges::data(buffer), std::ranges::size(buffer));
  }
}

/// One argument, in each of the ways that it could be meant: a `std::array` is a value and a buffer.
struct Argument {
  const void* object = nullptr;
  TypeId type;
  long double number = 0;  ///< Holds every 64-bit integer exactly.

  ParameterKind kind = ParameterKind::scalar;
  RawSpan elements = {};
  TypeId element_type;
  bool is_writable = false;
  int rank = 0;
};

template <class T>
Argument describe(T&& value) {
  using Bare = std::remove_cvref_t<T>;
  Argument argument;
  argument.object = std::addressof(value);
  argument.type = type_id<Bare>();
  if constexpr (number_kind<Bare>() != Number::none) {
    argument.number = static_cast<long double>(value);
  } else if constexpr (BufferLike<T>) {
    const auto span = as_span(std::forward<T>(value));
    using Element = typename decltype(span)::element_type;
    argument.kind = ParameterKind::buffer;
    argument.elements = {const_cast<std::remove_cv_t<Element>*>(span.data()), span.size()};
    argument.element_type = type_id<std::remove_cv_t<Element>>();
    argument.is_writable = !std::is_const_v<Element>;
  }
  return argument;
}

}  // namespace kiln::detail
