#pragma once

#include "harness/contestant.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace bench {

constexpr std::string_view kiln_name = "kiln", limit_name = "limit";

/// The widest vectors that anyone may use.
enum class InstructionSet { native, avx2 };

/// Kiln, its peers, and the machine's limit.
std::vector<Contestant> contestants(InstructionSet instruction_set);

/// The names under which a peer may offer a function: `name`, `name_2`, `name_3`.
inline std::vector<std::string> spellings(const std::string& name) {
  return {name, name + "_2", name + "_3"};
}

}  // namespace bench
