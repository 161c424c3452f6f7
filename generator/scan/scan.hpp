#pragma once

#include "declaration.hpp"

#include <llvm/IR/Module.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace kiln::gen {

struct SourceFile {
  std::string path;
  bool is_header = false;
  std::vector<std::string> compiler_flags;  ///< The user's own, for GCC or Clang.
};

struct Scan {
  std::vector<Declaration> kernels;
  std::unique_ptr<llvm::Module> module;  ///< Unoptimised, with a `run_item` for each kernel.
  std::vector<std::string> included_files;
};

/// Parses a file once, for both its kernels and their IR. Empty if Clang has reported errors.
std::optional<Scan> scan(const SourceFile& file, llvm::LLVMContext& context);

}  // namespace kiln::gen
