#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

namespace kiln::detail {

template <class... Declared>
std::tuple<std::remove_cvref_t<Declared>...>* parameters_of(void (*)(Declared...));

/// A kernel's parameter types, without references or qualifiers.
template <auto Kernel>
using Parameters = std::remove_pointer_t<decltype(parameters_of(Kernel))>;

template <auto Kernel, std::size_t Index>
using Parameter = std::tuple_element_t<Index, Parameters<Kernel>>;

template <auto Kernel>
constexpr std::size_t arity = std::tuple_size_v<Parameters<Kernel>>;

template <auto Kernel, std::size_t... Index>
[[gnu::visibility("hidden")]] void call_with([[maybe_unused]] const void* const* objects,
                                             std::index_sequence<Index...> /*indices*/) {
  Kernel(*static_cast<const Parameter<Kernel, Index>*>(objects[Index])...);
}

/// Runs one work item, given the address of each argument. The generator starts lowering here, so that
/// Clang deals with the calling convention, and the `reference` device runs the user's build of it.
template <auto Kernel>
[[gnu::visibility("hidden")]] void run_item(const void* const* objects) {
  call_with<Kernel>(objects, std::make_index_sequence<arity<Kernel>>());
}

}  // namespace kiln::detail
