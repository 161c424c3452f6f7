#include "item_walk.hpp"

#include "host_shared_memory.hpp"

namespace kiln::detail {

ItemWalk::ItemWalk(const Call& call)
    : original_(call),
      call_(call),
      units_(call.box().end),
      shared_(launch_sized_bytes(call) / sizeof(CacheLine)),
      partials_(fresh_partials(call.code())) {
  const KernelCode& code = call.code();
  if (code.uses_groups) std::ranges::copy(code.group, size_.begin());
  std::uint64_t* partial = partials_.data();
  CacheLine* shared = shared_.data();
  for (const Slot& slot : code.slots) {
    if (slot.kind != SlotKind::shared && !is_reduction(slot.kind)) continue;
    const void* place =
        is_reduction(slot.kind)
            ? static_cast<void*>(partial++)
            : std::exchange(shared, shared + launch_sized_bytes(call, slot) / sizeof(CacheLine));
    std::memcpy(call_.block() + slot.offset, &place, sizeof place);
  }
}

std::int64_t ItemWalk::position(Position which, int axis) const {
  switch (which) {
    case Position::thread_id: return id_on(axis, unit_, local_);
    case Position::extent: return call_.extent().size[axis];
    case Position::local_id: return local_[axis];
    case Position::group_id: return unit_[axis];
    case Position::group_size: break;
  }
  return call_.code().group[axis];
}

Size3 ItemWalk::thread_id(std::int64_t item) const {
  return thread_id(unflatten(item / items_per_unit(), units_), unflatten(item % items_per_unit(), size_));
}

Size3 ItemWalk::thread_id(const Size3& unit, const Size3& local) const {
  return {id_on(0, unit, local), id_on(1, unit, local), id_on(2, unit, local)};
}

}  // namespace kiln::detail
