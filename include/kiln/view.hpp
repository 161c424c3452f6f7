#pragma once

#include <kiln/detail/as_span.hpp>
#include <kiln/error.hpp>

#include <array>
#include <cassert>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <span>
#include <string>
#include <utility>

namespace kiln {

/// A row-major buffer with two or three axes: `v(y, x)` or `v(z, y, x)`.
template <class T, int Rank>
class View {
  static_assert(Rank == 2 || Rank == 3, "a View has two or three axes");

 public:
  using element_type = T;

  /// Takes `height, width` or `depth, height, width`. Throws if the range is too short for them.
  template <detail::BufferLike Range, std::integral... Size>
    requires(sizeof...(Size) == Rank)
  View(Range&& range, Size... size) : sizes_{static_cast<int>(size)...} {
    const std::span<T> all = detail::as_span(std::forward<Range>(range));
    std::uint64_t count = 1;
    const bool is_valid = ((static_cast<std::uint64_t>(size) <= std::numeric_limits<int>::max() &&
                            !__builtin_mul_overflow(count, static_cast<std::uint64_t>(size), &count)) &&
                           ...);
    if (!is_valid || count > all.size()) refuse(all.size(), size...);
    data_ = all.data();
    size_ = count;
  }

  template <class Mutable>
    requires std::same_as<const Mutable, T>
  View(const View<Mutable, Rank>& other) : data_(other.data_), size_(other.size_), sizes_(other.sizes_) {}

  [[nodiscard]] int width() const { return sizes_[Rank - 1]; }
  [[nodiscard]] int height() const { return sizes_[Rank - 2]; }
  [[nodiscard]] int depth() const { return Rank == 3 ? sizes_[0] : 1; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::span<T> span() const { return {data_, size_}; }

  T& operator()(std::integral auto y, std::integral auto x) const
    requires(Rank == 2)
  {
    return data_[static_cast<std::int64_t>(y) * width() + static_cast<std::int64_t>(x)];
  }
  T& operator()(std::integral auto z, std::integral auto y, std::integral auto x) const
    requires(Rank == 3)
  {
    const std::int64_t row = static_cast<std::int64_t>(z) * height() + static_cast<std::int64_t>(y);
    return data_[row * width() + static_cast<std::int64_t>(x)];
  }

 private:
  template <class, int>
  friend class View;

  [[noreturn]] static void refuse([[maybe_unused]] std::size_t elements, [[maybe_unused]] auto... size) {
#ifdef __cpp_exceptions
    throw Error("cannot make a View with the sizes" + ((" " + std::to_string(size)) + ...) +
                " of a range of " + std::to_string(elements) +
                " elements; each size must be from 0 to INT_MAX, and their product at most the range's");
#else
    assert(false && "the sizes of a View must fit its range");
    std::abort();
#endif
  }

  // The generator relies on this order.
  T* data_ = nullptr;
  std::size_t size_ = 0;
  std::array<int, Rank> sizes_;
};

}  // namespace kiln
