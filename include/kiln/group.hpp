// What the work items of one group share. A kernel that uses any of it runs in whole groups.
#pragma once

#include <kiln/position.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace kiln {
namespace detail {

enum class Collective : int { sum, min, max, exclusive_sum };

/// The type in which a collective on `T` is worked out.
template <class T>
using Collected = std::conditional_t<
    std::integral<T>,
    std::conditional_t<sizeof(T) <= sizeof(std::int32_t),
                       std::conditional_t<std::is_signed_v<T>, std::int32_t, std::uint32_t>,
                       std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>>,
    std::conditional_t<sizeof(T) <= sizeof(float), float, double>>;

/// Tells one barrier of the source from another.
struct Site {
  const char* file;
  int line;
  static constexpr Site here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
    return {file, line};
  }
};

#ifdef KILN_GENERATOR
#define KILN_DETAIL_BARRIER extern "C" [[clang::convergent, clang::nomerge]]
KILN_DETAIL_BARRIER void kiln_barrier(int id) noexcept;
KILN_DETAIL_BARRIER std::int32_t kiln_barrier_i32(int id, Collective, int is_signed, std::int32_t) noexcept;
KILN_DETAIL_BARRIER std::int64_t kiln_barrier_i64(int id, Collective, int is_signed, std::int64_t) noexcept;
KILN_DETAIL_BARRIER float kiln_barrier_f32(int id, Collective, int is_signed, float) noexcept;
KILN_DETAIL_BARRIER double kiln_barrier_f64(int id, Collective, int is_signed, double) noexcept;
#undef KILN_DETAIL_BARRIER

inline void wait_for_group(Site /*site*/) { kiln_barrier(0); }

template <class T>
T collect(Site /*site*/, Collective which, T value) {
  if constexpr (std::same_as<T, float>)
    return kiln_barrier_f32(0, which, 1, value);
  else if constexpr (std::same_as<T, double>)
    return kiln_barrier_f64(0, which, 1, value);
  else if constexpr (sizeof(T) == 4)
    return kiln_barrier_i32(0, which, std::is_signed_v<T>, value);
  else
    return kiln_barrier_i64(0, which, std::is_signed_v<T>, value);
}
#define KILN_DETAIL_PER_GROUP [[gnu::section("kiln.shared")]] static
#else
[[gnu::visibility("default")]] void wait_for_group(Site site);
template <class T>
[[gnu::visibility("default")]] T collect(Site site, Collective which, T value);
// The `reference` device runs one group at a time on a thread.
#define KILN_DETAIL_PER_GROUP static thread_local
#endif

template <class T>
T collect_as(Site site, Collective which, T value) {
  static_assert(
      sizeof(T) <= sizeof(double) && !std::is_class_v<T> && !std::is_pointer_v<T> && !std::same_as<T, bool>,
      "group sums take an integer or a floating-point number; cast a bool to int to count");
  return static_cast<T>(collect<Collected<T>>(site, which, value));
}

}  // namespace detail

/// This work item's place in its group.
template <std::integral T = int>
Index3<T> local_id() {
  return detail::position<T>(detail::Position::local_id);
}

template <std::integral T = int>
Index3<T> group_id() {
  return detail::position<T>(detail::Position::group_id);
}

template <std::integral T = int>
Index3<T> group_size() {
  return detail::position<T>(detail::Position::group_size);
}

/// Waits for every item of the group that has not returned, and makes what they wrote visible.
inline void barrier(detail::Site site = detail::Site::here()) { detail::wait_for_group(site); }

/// One uninitialised `T` for each group and each place in the source.
template <class T, auto Place = [] {}>
T& shared() {
  static_assert(std::is_trivially_destructible_v<T>, "shared memory holds plain data");
  if constexpr (std::is_trivially_default_constructible_v<T>) {
    KILN_DETAIL_PER_GROUP T variable;
    return variable;
  } else {
    alignas(T) KILN_DETAIL_PER_GROUP std::byte storage[sizeof(T)];
    return *reinterpret_cast<T*>(storage);
  }
}

#undef KILN_DETAIL_PER_GROUP

/// A parameter that is uninitialised memory of each group, whose size the launch chooses.
template <class T>
class Shared {
 public:
  using element_type = T;

  explicit Shared(std::size_t count) : size_(count) {}

  T& operator[](std::size_t index) const { return data_[index]; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] T* begin() const { return data_; }
  [[nodiscard]] T* end() const { return data_ + size_; }

 private:
  // The generator relies on this order.
  T* data_ = nullptr;
  std::size_t size_;
};

/// Each of these is a barrier, and combines the values of the items that reach it.
template <class T>
T group_sum(T value, detail::Site site = detail::Site::here()) {
  return detail::collect_as(site, detail::Collective::sum, value);
}

template <class T>
T group_min(T value, detail::Site site = detail::Site::here()) {
  return detail::collect_as(site, detail::Collective::min, value);
}

template <class T>
T group_max(T value, detail::Site site = detail::Site::here()) {
  return detail::collect_as(site, detail::Collective::max, value);
}

/// The sum over the items before this one, counting with X fastest.
template <class T>
T group_exclusive_sum(T value, detail::Site site = detail::Site::here()) {
  return detail::collect_as(site, detail::Collective::exclusive_sum, value);
}

}  // namespace kiln
