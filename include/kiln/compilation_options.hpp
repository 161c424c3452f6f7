#pragma once

#include <string>
#include <vector>

namespace kiln {

/// How a kernel is compiled for a GPU. Every field reaches NVRTC and the cache key.
struct CompilationOptions {
  bool optimize = true;
  bool debug_info = false;
  bool line_info = false;
  bool fast_math = false;
  int max_registers = 0;  ///< For each thread; zero leaves it to the compiler.
  std::vector<std::string> extra_flags = {};

  friend bool operator==(const CompilationOptions&, const CompilationOptions&) = default;
};

}  // namespace kiln
