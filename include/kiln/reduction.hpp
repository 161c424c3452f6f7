#pragma once

#include <concepts>
#include <type_traits>

namespace kiln {
namespace detail {

/// In a kernel it points to an accumulator of the lane or thread; on the host, to the result.
template <class T>
class Reduction {
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= sizeof(double) && !std::is_const_v<T> &&
                    !std::same_as<T, bool>,
                "a reduction holds an integer, a float or a double");

 public:
  using value_type = T;
  using is_kiln_reduction = void;

  Reduction(T& result) : place_(&result) {}

 protected:
  [[nodiscard]] T& place() const { return *place_; }

 private:
  T* place_;
};

/// Integers wrap, since parts of a sum may overflow where the whole does not.
template <class T>
T wrapping_sum(T a, T b) {
  if constexpr (std::integral<T>) {
    return static_cast<T>(static_cast<std::make_unsigned_t<T>>(a) + static_cast<std::make_unsigned_t<T>>(b));
  } else {
    return a + b;
  }
}

}  // namespace detail

/// Has the same bits on every run and for any thread count, on one device and instruction set.
template <class T>
struct Sum : detail::Reduction<T> {
  using detail::Reduction<T>::Reduction;
  void add(T value) const { this->place() = detail::wrapping_sum(this->place(), value); }
};

/// Passes over NaN, as does Max.
template <class T>
struct Min : detail::Reduction<T> {
  using detail::Reduction<T>::Reduction;
  void add(T value) const { this->place() = value < this->place() ? value : this->place(); }
};

template <class T>
struct Max : detail::Reduction<T> {
  using detail::Reduction<T>::Reduction;
  void add(T value) const { this->place() = value > this->place() ? value : this->place(); }
};

}  // namespace kiln
