// Included by generated code, after the scanned file.
#pragma once

#include <kiln/detail/argument.hpp>
#include <kiln/detail/signature.hpp>
#include <kiln/kernel.hpp>

#include <cstddef>
#include <type_traits>

// These stay off for the generated code that follows.
#pragma GCC diagnostic ignored "-Winvalid-offsetof"
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wsign-conversion"
#pragma GCC diagnostic ignored "-Wmissing-declarations"
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#pragma GCC diagnostic ignored "-Wunused-function"
#ifdef __clang__
#pragma clang diagnostic ignored "-Wmissing-prototypes"
#pragma clang diagnostic ignored "-Wunneeded-internal-declaration"
#endif

namespace kiln::detail {

template <class Tag, auto Value>
struct Expose {
  friend constexpr auto exposed(Tag /*tag*/) { return Value; }
};

template <class T, std::size_t Offset>
struct Member {
  using type = T;
  static constexpr std::size_t offset = Offset;
};

template <class T>
constexpr bool has_layout(std::size_t size, std::size_t alignment, Number number) {
  using Value =
      typename std::conditional_t<std::is_enum_v<T>, std::underlying_type<T>, std::type_identity<T>>::type;
  return sizeof(T) == size && alignof(T) == alignment &&
         (sizeof(T) > sizeof(double) || number_kind<Value>() == number);
}

/// Whether a bit-field keeps exactly `width` bits of what `assign` gives it. True where that cannot be tried.
template <class T, class Assign>
constexpr bool has_width(int width, Assign assign) {
  if constexpr (std::is_aggregate_v<T> && std::is_trivial_v<T> &&
                std::is_invocable_v<Assign, T&, unsigned long long>) {
    T value{};
    using Kept = decltype(assign(value, 0ULL));
    const auto keeps = [&](int bit) { return bit < 64 && assign(value, 1ULL << bit) != Kept{}; };
    // A bool keeps any bit as true.
    return keeps(width - 1) && (!keeps(width) || keeps(63));
  }
  return true;
}

}  // namespace kiln::detail
