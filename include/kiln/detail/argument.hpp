// Describes what a caller passed to a launch by name, for the runtime to check and convert.
#pragma once

#include <kiln/constant.hpp>
#include <kiln/detail/as_span.hpp>
#include <kiln/detail/kernel_code.hpp>
#include <kiln/group.hpp>
#include <kiln/view.hpp>

#include <concepts>
#include <cstddef>
#include <memory>
#include <type_traits>
#include <typeinfo>

namespace kiln::detail {

#if defined(__aarch64__) && !defined(__clang__) && __GNUC__ < 13
using Half = __fp16;
#else
using Half = _Float16;
#endif

template <class T>
constexpr Number number_kind() {
  if constexpr (std::same_as<T, bool>) return Number::boolean;
  if constexpr (std::integral<T>)
    return std::is_signed_v<T> ? Number::signed_integer : Number::unsigned_integer;
  return std::floating_point<T> || std::same_as<T, Half> ? Number::floating : Number::none;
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
  bool is_constant = false;
};

template <class Element>
void describe_elements(Argument& argument, ParameterKind kind, std::span<Element> elements) {
  argument.kind = kind;
  argument.elements = {const_cast<std::remove_cv_t<Element>*>(elements.data()), elements.size()};
  argument.element_type = type_id<std::remove_cv_t<Element>>();
  argument.is_writable = !std::is_const_v<Element>;
}

template <class T>
constexpr int view_rank = 0;
template <class T, int Rank>
constexpr int view_rank<View<T, Rank>> = Rank;

template <class T>
constexpr bool is_shared = false;
template <class T>
constexpr bool is_shared<Shared<T>> = true;

template <class T>
Argument describe(T&& value) {
  using Bare = std::remove_cvref_t<T>;
  Argument argument;
  argument.object = std::addressof(value);
  argument.type = type_id<Bare>();
  if constexpr (is_constant<Bare>) {
    argument = describe(static_cast<const decltype(value.value)&&>(value.value));
    argument.is_constant = true;
  } else if constexpr (number_kind<Bare>() != Number::none) {
    argument.number = static_cast<long double>(value);
    if constexpr (std::is_lvalue_reference_v<T>)
      describe_elements(argument, ParameterKind::scalar, std::span(std::addressof(value), 1));
  } else if constexpr (view_rank<Bare> != 0) {
    describe_elements(argument, ParameterKind::view, value.span());
    argument.rank = view_rank<Bare>;
  } else if constexpr (is_shared<Bare>) {
    describe_elements(argument, ParameterKind::shared, std::span(value.data(), 0));
  } else if constexpr (BufferLike<T>) {
    describe_elements(argument, ParameterKind::buffer, as_span(std::forward<T>(value)));
  }
  return argument;
}

}  // namespace kiln::detail
