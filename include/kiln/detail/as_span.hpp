#pragma once

#include <ranges>
#include <span>
#include <type_traits>

namespace kiln::detail {

/// A Buffer stands for its span.
template <class T>
concept DeviceBuffer = requires { typename std::remove_cvref_t<T>::is_kiln_buffer; };

template <class T>
concept BufferLike = DeviceBuffer<T> || (std::ranges::contiguous_range<T> && std::ranges::sized_range<T>);

template <BufferLike T>
auto as_span(T&& buffer) {
  if constexpr (DeviceBuffer<T>) {
    return buffer.span();
  } else {
    using Element = std::remove_reference_t<std::ranges::range_reference_t<T>>;
    // What a kernel wrote to a temporary container would be lost.
    using Visible = std::conditional_t<std::ranges::borrowed_range<T>, Element, const Element>;
    return std::span<Visible>(std::ranges::data(buffer), std::ranges::size(buffer));
  }
}

}  // namespace kiln::detail
