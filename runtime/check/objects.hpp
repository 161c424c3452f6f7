#pragma once

#include <kiln/detail/call.hpp>
#include <kiln/detail/checked_code.hpp>

#include <string>
#include <vector>

namespace kiln::detail {

/// A CheckedObject, as one launch has it.
struct MemoryObject {
  enum class Kind { buffer, shared, private_array, scalar, table };

  Kind kind;
  std::string_view name;
  std::uintptr_t begin;
  std::size_t bytes, element_bytes;
  bool is_writable;
  bool can_race;

  [[nodiscard]] std::int64_t offset_of(const std::byte* address) const {
    return static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(address) - begin);
  }
  [[nodiscard]] bool holds(const std::byte* address, std::size_t count) const {
    const auto offset = static_cast<std::size_t>(offset_of(address));
    return offset <= bytes && count <= bytes - offset;
  }
  /// As in "element 8 of 'x' (a buffer of 8 elements)".
  [[nodiscard]] std::string describe(const std::byte* address) const;
};

/// All the memory that the items of a launch may touch.
class MemoryObjects {
 public:
  /// The call's slots must point to the memory that the items will use.
  MemoryObjects(const Call& call, const std::byte* shared);

  /// Moves the private arrays to another item's frame.
  void enter(const std::byte* frame);

  /// The object that an access is meant for, whether or not it holds it. Null if nothing says which.
  [[nodiscard]] const MemoryObject* find(Origin origin, const std::byte* address, std::size_t bytes) const {
    const auto index = static_cast<std::size_t>(~origin);
    return index < objects_.size() ? &objects_[index] : guess(origin, address, bytes);
  }

 private:
  [[nodiscard]] const MemoryObject* guess(Origin origin, const std::byte* address, std::size_t bytes) const;

  std::vector<MemoryObject> objects_;
  std::uintptr_t frame_ = 0;
};

}  // namespace kiln::detail
