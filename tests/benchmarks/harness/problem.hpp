// One workload at one size, in a form that every contestant can run.
#pragma once

#include <kiln/kiln.hpp>

#include <array>
#include <cstddef>
#include <functional>
#include <limits>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace bench {

enum class Role { scalar, input, output, updated };

struct Argument {
  Role role;
  std::vector<std::byte> initial;
  std::size_t number_size;
  double (*read_number)(const std::byte*);
};

/// The bytes of each argument, in one contestant's own memory.
using Operands = std::span<const std::span<std::byte>>;

/// Runs a problem once, and returns when the results are there.
using Launch = std::function<void()>;

struct Tolerance {
  double absolute = 0;
  /// The share of the results that may be off by more, where rounding decides a comparison.
  double outliers = 0;
};

struct Traits {
  /// The name of the peers' function.
  std::string function;
  /// The range for OpenCL, with 0 for no second axis. Kiln finds its own.
  std::array<int, 2> items;
  Tolerance tolerance = {};
  bool is_memory_bound = false;
  /// Set for a workload that float arithmetic bounds.
  double multiply_adds = 0;
};

struct Problem : Traits {
  std::vector<Argument> arguments;
  Launch (*bind_kernel)(Operands, kiln::Stream* if_any);
  /// For a C function that takes each array as a pointer.
  Launch (*bind_function)(void* function, Operands);
};

/// An argument, and the type in which Kiln takes it: a number or a span.
template <class Parameter>
struct Typed : Argument {};

template <class Parameter, class Number>
Typed<Parameter> typed(Role role, const std::vector<Number>& numbers) {
  const auto bytes = std::as_bytes(std::span(numbers));
  return {{role, {bytes.begin(), bytes.end()}, sizeof(Number), [](const std::byte* place) {
             return static_cast<double>(*reinterpret_cast<const Number*>(place));
           }}};
}

template <class Number>
Typed<Number> scalar(Number value) {
  return typed<Number>(Role::scalar, std::vector{value});
}

/// `Element` is the number itself, or a struct of such numbers.
template <class Element, class Number>
Typed<std::span<const Element>> input(const std::vector<Number>& numbers) {
  return typed<std::span<const Element>>(Role::input, numbers);
}

template <class Number>
Typed<std::span<Number>> updated(const std::vector<Number>& numbers) {
  return typed<std::span<Number>>(Role::updated, numbers);
}

/// Starts as a value that no workload gives often, so that an element left unwritten shows.
template <class Element, class Number = Element>
Typed<std::span<Element>> output(std::size_t count) {
  const std::vector numbers(count * sizeof(Element) / sizeof(Number), std::numeric_limits<Number>::max());
  return typed<std::span<Element>>(Role::output, numbers);
}

template <class Parameter>
Parameter decode(std::span<std::byte> bytes) {
  if constexpr (std::is_arithmetic_v<Parameter>) {
    return *reinterpret_cast<Parameter*>(bytes.data());
  } else {
    using Element = typename Parameter::element_type;
    return {reinterpret_cast<Element*>(bytes.data()), bytes.size() / sizeof(Element)};
  }
}

namespace detail {

template <class Parameter>
auto decode_for_c(std::span<std::byte> bytes) {
  if constexpr (std::is_arithmetic_v<Parameter>) {
    return decode<Parameter>(bytes);
  } else {
    return decode<Parameter>(bytes).data();
  }
}

template <class... Parameter>
constexpr auto indices_of(void (*)(Parameter...)) {
  return std::index_sequence_for<Parameter...>();
}

template <auto Kernel, class Parameters, std::size_t... Index>
Launch bind_kernel(Operands operands, kiln::Stream* stream, std::index_sequence<Index...>) {
  return std::bind_front(
      [=](auto... values) {
        stream != nullptr ? stream->launch<Kernel>(values...) : kiln::launch<Kernel>(values...);
      },
      decode<std::tuple_element_t<Index, Parameters>>(operands[Index])...);
}

template <class... Parameter, std::size_t... Index>
Launch bind_function(void* function, Operands operands, std::index_sequence<Index...>) {
  using Function = void(decltype(decode_for_c<Parameter>({}))...);
  return std::bind_front(reinterpret_cast<Function*>(function), decode_for_c<Parameter>(operands[Index])...);
}

}  // namespace detail

/// The peers get every argument. The kernel gets the first few, since its spans know their sizes.
template <auto Kernel, class... Parameter>
Problem problem(const Traits& traits, Typed<Parameter>... typed_arguments) {
  std::vector<Argument> arguments;
  (arguments.push_back(std::move(typed_arguments)), ...);
  return {traits, std::move(arguments),
          [](Operands operands, kiln::Stream* stream) {
            return detail::bind_kernel<Kernel, std::tuple<Parameter...>>(operands, stream,
                                                                         detail::indices_of(Kernel));
          },
          [](void* function, Operands operands) {
            return detail::bind_function<Parameter...>(function, operands,
                                                       std::index_sequence_for<Parameter...>());
          }};
}

}  // namespace bench
