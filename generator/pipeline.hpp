#pragma once

#include "scan/scan.hpp"

#include <string>
#include <vector>

namespace kiln::gen {

struct FileJob {
  SourceFile source;
  std::string target;  ///< As an identifier.
  Backend backends;    ///< For kernels that name none.
};

/// What is generated for one scanned file.
struct FileOutputs {
  std::string object, binding, manifest, report;
  std::vector<std::string> included_files;
};

/// Empty if errors have been printed.
std::optional<FileOutputs> generate(const FileJob& job);

}  // namespace kiln::gen
