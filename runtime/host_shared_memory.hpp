#pragma once

#include <kiln/detail/call.hpp>

#include "fail.hpp"
#include "rounding.hpp"

namespace kiln::detail {

inline constexpr std::size_t most_host_shared_bytes = std::size_t{16} << 20;

/// What one launch-sized array takes of a group's memory: whole cache lines.
inline std::size_t launch_sized_bytes(const Call& call, const Slot& slot) {
  const std::size_t count = std::min(call.read<RawSpan>(slot).size, most_host_shared_bytes + 1);
  return round_up(count * slot.element_size, block_alignment);
}

/// The same for all of them. Throws if a group would need more than the limit.
inline std::size_t launch_sized_bytes(const Call& call) {
  if (!call.code().uses_groups) return 0;
  std::size_t bytes = 0;
  for (const Slot& slot : call.code().slots)
    if (slot.kind == SlotKind::shared) bytes += launch_sized_bytes(call, slot);
  if (call.code().shared_bytes + bytes > most_host_shared_bytes)
    fail("cannot launch '", call.info().full_name, "': its shared memory is past the CPU's limit of ",
         most_host_shared_bytes, " bytes for a group");
  return bytes;
}

}  // namespace kiln::detail
