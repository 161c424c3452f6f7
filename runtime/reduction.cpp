#include "reduction.hpp"

#include "ieee_mode.hpp"
#include "number.hpp"

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

namespace kiln::detail {
namespace {

template <class T>
T identity(SlotKind kind) {
  if (kind == SlotKind::sum) return T{};
  if constexpr (std::is_integral_v<T>) {
    return kind == SlotKind::min ? std::numeric_limits<T>::max() : std::numeric_limits<T>::min();
  } else {
    return static_cast<T>(kind == SlotKind::min ? INFINITY : -INFINITY);
  }
}

template <class T>
T fold(SlotKind kind, const std::byte* partials, std::size_t count, std::size_t stride) {
  if (count == 0) return identity<T>(kind);
  if (count == 1) {
    T only;
    std::memcpy(&only, partials, sizeof only);
    return only;
  }
  const std::size_t half = std::bit_floor(count - 1);
  const T left = fold<T>(kind, partials, half, stride);
  const T right = fold<T>(kind, partials + half * stride, count - half, stride);
  if (kind == SlotKind::min) return right < left ? right : left;
  if (kind == SlotKind::max) return left < right ? right : left;
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(static_cast<std::uint64_t>(left) + static_cast<std::uint64_t>(right));
  } else {
    return left + right;
  }
}

}  // namespace

void store_identity(const Slot& reduction, void* result) { fold_partials(reduction, nullptr, 0, 0, result); }

void fold_partials(const Slot& reduction, const void* partials, std::size_t count, std::size_t stride,
                   void* result) {
  const IeeeMode mode;
  visit_number(reduction.number, reduction.element_size, [&]<class T>(T total) {
    total = fold<T>(reduction.kind, static_cast<const std::byte*>(partials), count, stride);
    std::memcpy(result, &total, sizeof total);
  });
}

}  // namespace kiln::detail
