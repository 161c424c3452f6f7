// What the `kiln` command can do. Each prints to the standard output, and throws if it fails.
#pragma once

#include <kiln/compilation_options.hpp>

#include <string>
#include <vector>

namespace kiln::tool {

void list_devices();

void list_cache();
void clear_cache();

struct CompileArguments {
  std::string binary;
  std::vector<std::string> architectures;
  std::string output;  ///< Empty for the file beside the binary.
  CompilationOptions options;
};

void compile(const CompileArguments& arguments);

struct ReportArguments {
  std::vector<std::string> inputs;  ///< The generator's, one for each scanned file.
  std::string architecture = "sm_90";
  std::string output;  ///< Less its extension.
};

void report(const ReportArguments& arguments);

}  // namespace kiln::tool
