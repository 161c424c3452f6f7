#pragma once

#include "scan/scan.hpp"

#include <string>
#include <vector>

namespace kiln::gen {

/// The Clang command that parses a file: those of the user's flags that change what its source means,
/// and the ones that lowering relies on.
std::vector<std::string> clang_command_line(const SourceFile& file);

}  // namespace kiln::gen
