// The C++ that the user's compiler builds: a binding for each scanned file, and a table for each target.
#pragma once

#include "registry/generated_kernel.hpp"
#include "registry/manifest.hpp"
#include "scan/scan.hpp"

namespace kiln::gen {

ManifestEntry describe_entry(const GeneratedKernel& kernel);

/// Includes the scanned file, checks its layouts against the generator's, and defines the reference
/// invokers and what `launch<K>` links to.
std::string write_binding(const SourceFile& file, llvm::ArrayRef<GeneratedKernel> kernels);

struct TableFiles {
  std::string header, source;
};

/// Throws a UserError if two different kernels have one name for the linker.
TableFiles write_table(llvm::StringRef target, llvm::StringRef header_path,
                       llvm::ArrayRef<ManifestEntry> entries);

/// `#include` for a file, or a UserError if its path cannot be written there.
std::string include_line(llvm::StringRef path);

std::string write_report(llvm::ArrayRef<GeneratedKernel> kernels);

}  // namespace kiln::gen
