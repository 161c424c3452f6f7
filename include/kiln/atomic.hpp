// Relaxed atomic operations on buffer or shared memory. Each returns the old value.
#pragma once

#include <concepts>
#include <type_traits>

namespace kiln {
namespace detail {

template <class T>
concept AtomicInteger = std::integral<T> && !std::is_const_v<T> && (sizeof(T) == 4 || sizeof(T) == 8);

template <class T>
concept AtomicNumber = AtomicInteger<T> || std::same_as<T, float> || std::same_as<T, double>;

template <class T, class Update>
T atomic_update(T& place, const Update& update) {
  T old;
  __atomic_load(&place, &old, __ATOMIC_RELAXED);
  for (;;) {
    T updated = update(old);
    if (__atomic_compare_exchange(&place, &old, &updated, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
      return old;
  }
}

}  // namespace detail

#ifdef KILN_GENERATOR
// Clang has single operations for what GCC needs a loop for, and the back ends want to see them.
#define KILN_DETAIL_ATOMIC(builtin, updated) return builtin(&place, value, __ATOMIC_RELAXED)
#else
#define KILN_DETAIL_ATOMIC(builtin, updated) \
  return detail::atomic_update(place, [&](T old) { return updated; })
#endif

template <detail::AtomicNumber T>
T atomic_add(T& place, std::type_identity_t<T> value) {
  if constexpr (std::integral<T>) {
    return __atomic_fetch_add(&place, value, __ATOMIC_RELAXED);
  } else {
    KILN_DETAIL_ATOMIC(__atomic_fetch_add, old + value);
  }
}

/// As `fmin`, it prefers a number to NaN; so does `atomic_max`.
template <detail::AtomicNumber T>
T atomic_min(T& place, std::type_identity_t<T> value) {
  KILN_DETAIL_ATOMIC(__atomic_fetch_min, value < old || old != old ? value : old);
}

template <detail::AtomicNumber T>
T atomic_max(T& place, std::type_identity_t<T> value) {
  KILN_DETAIL_ATOMIC(__atomic_fetch_max, value > old || old != old ? value : old);
}

#undef KILN_DETAIL_ATOMIC

template <detail::AtomicNumber T>
T atomic_exchange(T& place, std::type_identity_t<T> value) {
  T old;
  __atomic_exchange(&place, &value, &old, __ATOMIC_RELAXED);
  return old;
}

/// Compares bits, so it tells -0.0 from 0.0 and finds a NaN equal to itself.
template <detail::AtomicNumber T>
T atomic_compare_exchange(T& place, std::type_identity_t<T> expected, std::type_identity_t<T> desired) {
  __atomic_compare_exchange(&place, &expected, &desired, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return expected;
}

template <detail::AtomicInteger T>
T atomic_and(T& place, std::type_identity_t<T> value) {
  return __atomic_fetch_and(&place, value, __ATOMIC_RELAXED);
}

template <detail::AtomicInteger T>
T atomic_or(T& place, std::type_identity_t<T> value) {
  return __atomic_fetch_or(&place, value, __ATOMIC_RELAXED);
}

template <detail::AtomicInteger T>
T atomic_xor(T& place, std::type_identity_t<T> value) {
  return __atomic_fetch_xor(&place, value, __ATOMIC_RELAXED);
}

}  // namespace kiln
