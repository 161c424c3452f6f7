#pragma once

#include <kiln/detail/argument.hpp>
#include <kiln/device.hpp>

#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>

#pragma GCC visibility push(default)
namespace kiln {

namespace detail {

/// Zeroed memory on a device.
class Allocation {
 public:
  Allocation(Device device, std::size_t count, std::size_t element_size);
  Allocation(Allocation&& other) noexcept
      : device_(other.device_), memory_(std::exchange(other.memory_, {})) {}
  Allocation& operator=(Allocation&& other) noexcept {
    Allocation taken(std::move(other));
    std::swap(device_, taken.device_);
    std::swap(memory_, taken.memory_);
    return *this;
  }
  ~Allocation();

  [[nodiscard]] Device device() const { return device_; }
  [[nodiscard]] std::span<std::byte> memory() const { return memory_; }
  void fill(std::span<const std::byte> element);

 private:
  Device device_;
  std::span<std::byte> memory_;
};

void copy_elements(const void* from, std::size_t from_count, void* to, std::size_t to_count,
                   std::size_t element_size);

}  // namespace detail

/// Copies between ranges or Buffers of equal size, on the host or on a device. They may overlap.
template <detail::BufferLike From, detail::BufferLike To>
void copy(From&& from, To&& to) {
  const auto source = detail::as_span(std::forward<From>(from));
  const auto target = detail::as_span(std::forward<To>(to));
  using Element = typename decltype(target)::element_type;
  static_assert(std::is_same_v<typename decltype(source)::value_type, Element>,
                "copy needs one element type on both sides, and a target that is not const or a temporary");
  detail::copy_elements(source.data(), source.size(), target.data(), target.size(), sizeof(Element));
}

/// Plain data that lives on a device.
template <class T>
class Buffer {
  static_assert(std::is_trivially_destructible_v<T> && !std::is_const_v<T>, "a Buffer holds plain data");
  static_assert(alignof(T) <= detail::block_alignment, "a Buffer aligns to at most 64 bytes");

 public:
  using value_type = T;
  using is_kiln_buffer = void;

  /// `count` elements whose bytes are zero.
  Buffer(Device device, std::size_t count) : allocation_(device, count, sizeof(T)) {}

  template <detail::BufferLike Range>
  Buffer(Device device, const Range& initial) : Buffer(device, detail::as_span(initial).size()) {
    copy_from(initial);
  }

  [[nodiscard]] std::size_t size() const { return allocation_.memory().size() / sizeof(T); }
  [[nodiscard]] bool empty() const { return size() == 0; }
  [[nodiscard]] Device device() const { return allocation_.device(); }

  /// The addresses belong to the buffer's device: pass them to launches and copies.
  [[nodiscard]] std::span<T> span() { return {reinterpret_cast<T*>(allocation_.memory().data()), size()}; }
  [[nodiscard]] std::span<const T> span() const {
    return {reinterpret_cast<const T*>(allocation_.memory().data()), size()};
  }

  /// So that a Buffer can stand for a span in an aggregate.
  operator std::span<T>() & { return span(); }
  operator std::span<const T>() const& { return span(); }

  template <detail::BufferLike Range>
  void copy_from(const Range& from) {
    kiln::copy(from, span());
  }
  template <detail::BufferLike Range>
  void copy_to(Range&& to) const {
    kiln::copy(span(), std::forward<Range>(to));
  }
  void fill(const T& value) { allocation_.fill(std::as_bytes(std::span(&value, 1))); }

 private:
  detail::Allocation allocation_;
};

template <detail::BufferLike Range>
Buffer(Device, const Range& initial) -> Buffer<typename decltype(detail::as_span(initial))::value_type>;

}  // namespace kiln
#pragma GCC visibility pop
