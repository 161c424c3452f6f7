#include "cuda/constants.hpp"

#include "fail.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace kiln::cuda {

Constants constants_of(const detail::Call& call) {
  Constants constants;
  const detail::KernelCode& code = call.code();
  for (std::uint64_t left = call.constants(); left != 0; left &= left - 1) {
    const std::size_t offset = code.layouts[std::countr_zero(left)].offset;
    const auto slot = std::ranges::find(code.slots, offset, &detail::Slot::offset);
    if (slot == code.slots.end() || slot->kind != detail::SlotKind::scalar ||
        slot->element_size > sizeof(std::uint64_t))
      continue;
    std::uint64_t bits = 0;
    std::memcpy(&bits, call.block() + offset, slot->element_size);
    constants.push_back({slot - code.slots.begin(), bits});
  }
  return constants;
}

std::string macros_for(const Constants& constants) {
  std::string macros;
  for (const auto& [index, bits] : constants)
    macros += detail::concatenate("#define KILN_CONSTANT_", index, ' ', bits, "ULL\n");
  return macros;
}

}  // namespace kiln::cuda
