#pragma once

#include <llvm/ADT/StringRef.h>

namespace kiln::gen {

/// Replaces a file in one step. One that already holds `contents` is left alone, so nothing rebuilds.
void write_if_changed(llvm::StringRef path, llvm::StringRef contents);

/// As above, but always renews the file's time.
void write_file(llvm::StringRef path, llvm::StringRef contents);

}  // namespace kiln::gen
