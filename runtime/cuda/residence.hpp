// Tells GPU memory from host memory, by address.
#pragma once

#include <kiln/detail/call.hpp>

#include <cstddef>
#include <optional>
#include <span>

namespace kiln::cuda {

struct Residence {
  int ordinal;
  bool is_managed;  ///< The host and every GPU can then use it in place.
};

/// Nothing for host memory, pinned or not.
std::optional<Residence> residence_of(const void* address);

/// Notes a Buffer's memory, which must be known for what it is even when the driver cannot be asked:
/// after a fault, and after a fork.
void note_buffer(std::span<const std::byte> memory, int ordinal);
void forget_buffer(std::span<const std::byte> memory);

/// The caller's memory behind a slot: a buffer's elements, or a reduction's result. Else empty.
std::span<std::byte> memory_of(const detail::Call& call, const detail::Slot& slot);

/// Whether a slot's memory is a GPU's, and so is used in place. Throws if it is one that the device
/// called `runner` cannot reach. `own_ordinal` is that device's, if it is a GPU.
bool is_in_place(const detail::Call& call, const detail::Slot& slot, std::string_view runner,
                 std::optional<int> own_ordinal);

}  // namespace kiln::cuda
