#pragma once

#include <kiln/detail/kernel_code.hpp>

#include <optional>
#include <string_view>

namespace kiln::detail {

/// What the machine has, and what the environment asks of it.
struct CpuSettings {
  InstructionSet instruction_set;
  std::optional<int> threads;  ///< From KILN_THREADS, or this rank's share of its node.
  std::size_t cache_bytes;     ///< Of the last level.
};

/// Reads the environment once. Throws, on every call, while a variable is wrong.
const CpuSettings& cpu_settings();

std::string_view name_of(InstructionSet instruction_set);

}  // namespace kiln::detail
