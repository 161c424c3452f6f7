#include "check/objects.hpp"

#include "fail.hpp"
#include "rounding.hpp"

#include <algorithm>
#include <bit>
#include <tuple>

namespace kiln::detail {
namespace {

using Kind = MemoryObject::Kind;

constexpr std::array kind_names = {"a buffer", "shared memory", "a private array", "a parameter",
                                   "a constant table"};

MemoryObject locate(const CheckedObject& described, const Call& call, const std::byte* shared) {
  const CheckedCode& code = *call.code().checked;
  const auto object = [&](Kind kind, const void* begin, std::size_t bytes, bool is_writable) {
    return MemoryObject{kind,  code.text + described.name, std::bit_cast<std::uintptr_t>(begin),
                        bytes, described.element_bytes,    is_writable,
                        false};
  };
  switch (described.kind) {
    case CheckedObject::Kind::shared_variable:
      return object(Kind::shared, shared + described.place, described.bytes, true);
    case CheckedObject::Kind::private_array:
      return object(Kind::private_array, std::bit_cast<void*>(described.place), described.bytes, true);
    case CheckedObject::Kind::table:
      return object(Kind::table, code.tables[described.place], described.bytes, false);
    case CheckedObject::Kind::slot: break;
  }
  const Slot& slot = call.code().slots[described.place];
  if (is_reduction(slot.kind)) return object(Kind::scalar, call.read<void*>(slot), described.bytes, true);
  if (!has_length(slot.kind)) return object(Kind::scalar, call.block() + slot.offset, described.bytes, false);
  const auto [data, size] = call.read<RawSpan>(slot);
  const bool is_shared = slot.kind == SlotKind::shared;
  return object(is_shared ? Kind::shared : Kind::buffer, data, size * slot.element_size,
                is_shared || !slot.is_read_only);
}

}  // namespace

std::string MemoryObject::describe(const std::byte* address) const {
  const std::int64_t index = divide_down(offset_of(address), static_cast<std::int64_t>(element_bytes));
  const std::size_t count = bytes / element_bytes;
  const std::string what = concatenate(kind_names[static_cast<std::size_t>(kind)], " of ", count,
                                       count == 1 ? " element" : " elements");
  return concatenate("element ", index, " of ",
                     name.empty() ? what : concatenate("'", name, "' (", what, ")"));
}

MemoryObjects::MemoryObjects(const Call& call, const std::byte* shared) {
  const CheckedCode& code = *call.code().checked;
  for (const CheckedObject& object : std::span(code.objects, code.object_count))
    objects_.push_back(locate(object, call, shared));
  if (!call.info().is_parallel) return;
  for (MemoryObject& object : objects_) {
    const auto may_change_it = [&](const MemoryObject& other) {
      return (other.kind == Kind::buffer || other.kind == Kind::shared) && other.is_writable &&
             other.begin < object.begin + object.bytes && object.begin < other.begin + other.bytes;
    };
    object.can_race = object.kind != Kind::private_array && std::ranges::any_of(objects_, may_change_it);
  }
}

void MemoryObjects::enter(const std::byte* frame) {
  const auto next = std::bit_cast<std::uintptr_t>(frame);
  if (next == frame_) return;
  for (MemoryObject& object : objects_)
    if (object.kind == Kind::private_array) object.begin += next - frame_;
  frame_ = next;
}

/// Bits may point into several objects: arguments overlap, and the end of one can be the start of the next.
/// The kernel gets the benefit of the doubt.
const MemoryObject* MemoryObjects::guess(Origin origin, const std::byte* address, std::size_t bytes) const {
  const auto fit = [&](const MemoryObject& object) {
    return std::tuple(object.holds(std::bit_cast<const std::byte*>(origin), 0), object.holds(address, bytes),
                      object.is_writable);
  };
  const auto best = std::ranges::max_element(objects_, {}, fit);
  if (best == objects_.end()) return nullptr;
  const auto [holds_origin, holds_access, is_writable] = fit(*best);
  return holds_origin || holds_access ? &*best : nullptr;
}

}  // namespace kiln::detail
