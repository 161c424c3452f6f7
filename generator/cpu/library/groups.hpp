// What happens at a barrier, between the regions of a group kernel. `waiting` holds, for each item, the
// barrier at which it waits, or zero if it has returned; it is null if no item can have. Arrays are
// readable up to the next multiple of `width` items.
#pragma once

#include <kiln/group.hpp>

#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

namespace {

using kiln::detail::Collective;

constexpr int width = 16;

template <class T>
using Vector = T __attribute__((ext_vector_type(width)));

constexpr Vector<std::int32_t> lane_numbers = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

/// Vectors go by reference, so that no architecture's calling convention shows in the bitcode.
template <class T>
void choose(Vector<T>& into, const Vector<std::int32_t>& where, const Vector<T>& replacement) {
  using Bits = std::conditional_t<sizeof(T) == sizeof(std::int32_t), std::int32_t, std::int64_t>;
  into = __builtin_convertvector(where, Vector<Bits>) ? replacement : into;
}

template <class T>
void load_present(Vector<T>& into, const T* values, const std::int32_t* waiting, int first, int count,
                  T absent) {
  Vector<std::int32_t> is_present = lane_numbers < count - first;
  if (waiting != nullptr) {
    Vector<std::int32_t> barriers;
    std::memcpy(&barriers, waiting + first, sizeof barriers);
    is_present &= barriers != 0;
  }
  std::memcpy(&into, values + first, sizeof into);
  choose<T>(into, is_present == 0, absent);
}

template <Collective Which, class T>
void combine(Vector<T>& total, const Vector<T>& more) {
  if constexpr (Which == Collective::min) {
    total = more < total ? more : total;
  } else if constexpr (Which == Collective::max) {
    total = more > total ? more : total;
  } else {
    total += more;
  }
}

/// Leaves in each lane the result over that lane and those before it.
template <Collective Which, class T, int... Lane>
void scan(Vector<T>& values, T identity, std::integer_sequence<int, Lane...> /*lanes*/) {
  const Vector<T> none = identity;
  const auto step = [&]<int Distance> {
    const Vector<T> before =
        __builtin_shufflevector(none, values, (Lane < Distance ? Lane : width + Lane - Distance)...);
    combine<Which, T>(values, before);
  };
  step.template operator()<1>();
  step.template operator()<2>();
  step.template operator()<4>();
  step.template operator()<8>();
}

template <Collective Which, class T>
T reduce(const T* values, const std::int32_t* waiting, int count) {
  using Limits = std::numeric_limits<T>;
  constexpr T highest = Limits::has_infinity ? Limits::infinity() : Limits::max();
  constexpr T lowest = Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
  constexpr T identity = Which == Collective::min ? highest : Which == Collective::max ? lowest : 0;
  Vector<T> total = identity;
#pragma clang loop unroll(full)
  for (int first = 0; first < count; first += width) {
    Vector<T> more;
    load_present(more, values, waiting, first, count, identity);
    combine<Which, T>(total, more);
  }
  scan<Which>(total, identity, std::make_integer_sequence<int, width>());
  return total[width - 1];
}

template <class T>
void exclusive_sum(T* values, const std::int32_t* waiting, int count) {
  T carried = 0;
#pragma clang loop unroll(full)
  for (int first = 0; first < count; first += width) {
    Vector<T> sums;
    load_present<T>(sums, values, waiting, first, count, 0);
    scan<Collective::sum, T>(sums, 0, std::make_integer_sequence<int, width>());
    const Vector<T> zeros = 0;
    const Vector<T> before = carried + __builtin_shufflevector(zeros, sums, 0, 16, 17, 18, 19, 20, 21, 22, 23,
                                                               24, 25, 26, 27, 28, 29, 30);
    Vector<T> updated;
    std::memcpy(&updated, values + first, sizeof updated);
    choose<T>(updated, lane_numbers < count - first, before);
    std::memcpy(values + first, &updated, sizeof updated);
    carried += sums[width - 1];
  }
}

/// Returns the result, or for an exclusive sum leaves each item's in place.
template <class T>
T collect(Collective which, T* values, const std::int32_t* waiting, int count) {
  switch (which) {
    case Collective::sum: return reduce<Collective::sum>(values, waiting, count);
    case Collective::min: return reduce<Collective::min>(values, waiting, count);
    case Collective::max: return reduce<Collective::max>(values, waiting, count);
    case Collective::exclusive_sum: break;
  }
  exclusive_sum(values, waiting, count);
  return 0;
}

}  // namespace

#define KILN_COLLECT(suffix, T)                                                                 \
  extern "C" [[gnu::flatten]] T kiln_collect_##suffix(Collective which, T* values,              \
                                                      const std::int32_t* waiting, int count) { \
    return collect(which, values, waiting, count);                                              \
  }
KILN_COLLECT(i32, std::int32_t)
KILN_COLLECT(u32, std::uint32_t)
KILN_COLLECT(i64, std::int64_t)
KILN_COLLECT(u64, std::uint64_t)
KILN_COLLECT(f32, float)
KILN_COLLECT(f64, double)

/// The barrier at which the group waits: zero if all have returned, and -1 if its items disagree.
extern "C" [[gnu::flatten]] std::int32_t kiln_common_barrier(const std::int32_t* waiting, int count) {
  const std::int32_t highest = reduce<Collective::max>(waiting, nullptr, count);
  return highest == 0 || reduce<Collective::min>(waiting, waiting, count) == highest ? highest : -1;
}
