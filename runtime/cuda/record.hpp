// Turns aggregates into bytes and back, field by field through Boost.PFR, so that none can be forgotten.
#pragma once

#include <kiln/device.hpp>

#include <xxhash.h>
#include <boost/pfr/core.hpp>

#include <cstdint>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <type_traits>

namespace kiln::cuda {

/// Means nothing to another process, and so is left out.
template <class T>
concept ProcessLocal = std::is_pointer_v<T> || std::is_same_v<T, std::optional<Device>>;

/// A number, duration or time: its bytes are its value.
template <class T>
concept Plain = std::is_trivially_copyable_v<T> && !std::is_aggregate_v<T> && !std::ranges::range<T>;

template <class T>
void encode(const T& value, std::string& bytes) {
  if constexpr (ProcessLocal<T>) {
    return;
  } else if constexpr (Plain<T>) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (std::ranges::range<T>) {
    encode(value.size(), bytes);
    if constexpr (sizeof(value[0]) == 1) {
      bytes.append(reinterpret_cast<const char*>(value.data()), value.size());
    } else {
      for (const auto& element : value) encode(element, bytes);
    }
  } else {
    boost::pfr::for_each_field(value, [&](const auto& field) { encode(field, bytes); });
  }
}

template <class... Values>
std::string encoded(const Values&... values) {
  std::string bytes;
  (encode(values, bytes), ...);
  return bytes;
}

/// Takes `value` from the front of `bytes`. False if they end too soon.
template <class T>
bool decode(std::string_view& bytes, T& value) {
  const auto take = [&](void* place, std::size_t size) {
    const std::size_t taken = bytes.copy(static_cast<char*>(place), size);
    bytes.remove_prefix(taken);
    return taken == size;
  };
  if constexpr (ProcessLocal<T>) {
    return true;
  } else if constexpr (Plain<T>) {
    return take(&value, sizeof value);
  } else if constexpr (std::ranges::range<T>) {
    static_assert(sizeof(value[0]) == 1, "only ranges of bytes are read back");
    std::size_t size = 0;
    if (!decode(bytes, size) || size > bytes.size()) return false;
    value.resize(size);
    return take(value.data(), size);
  } else {
    bool is_whole = true;
    boost::pfr::for_each_field(value, [&](auto& field) { is_whole = is_whole && decode(bytes, field); });
    return is_whole;
  }
}

inline std::uint64_t hash_bytes(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

inline std::string with_checksum(const std::string& payload) {
  return encoded(hash_bytes(payload)) + payload;
}

/// Leaves the payload in `bytes`. False if it is damaged or cut short.
inline bool take_checksum(std::string_view& bytes) {
  std::uint64_t checksum = 0;
  return decode(bytes, checksum) && checksum == hash_bytes(bytes);
}

}  // namespace kiln::cuda
