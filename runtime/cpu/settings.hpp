#pragma once

#include <kiln/detail/kernel_code.hpp>

#include <optional>
#include <string_view>

namespace kiln::detail {

/// What KILN_CPU_ISA and KILN_THREADS ask for.
struct CpuSettings {
  InstructionSet instruction_set;
  std::optional<int> threads;
};

/// Reads the environment once. Throws, on every call, while a variable is wrong.
const CpuSettings& cpu_settings();

std::string_view name_of(InstructionSet instruction_set);

}  // namespace kiln::detail
