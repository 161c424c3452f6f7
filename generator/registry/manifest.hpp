// What the run for one scanned file leaves for the run that writes its target's table.
#pragma once

#include "declaration.hpp"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringRef.h>

#include <string>
#include <vector>

namespace kiln::gen {

struct ManifestEntry {
  std::string identity, linker_name, full_name, symbol;
  Location location;
  std::string definitions;  ///< C++: the constants that the entry points to.
  std::string initialiser;  ///< C++: the KernelRegistrationInfo.
};

std::string write_manifest(llvm::ArrayRef<ManifestEntry> entries);
std::vector<ManifestEntry> read_manifest(llvm::StringRef path);

}  // namespace kiln::gen
