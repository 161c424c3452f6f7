#pragma once

#include "../common/files.hpp"

#include <string>

/// One run of kiln-gen on a source text, in a folder that goes with the object.
class Generated {
 public:
  explicit Generated(const std::string& source, const std::string& options = "",
                     const std::string& flags = "", const std::string& file_name = "kernels.cpp");

  /// Empty if the run wrote no file with this extension.
  [[nodiscard]] std::string output(const std::string& extension) const;

  /// Of the object file, with a label at each target of a jump.
  [[nodiscard]] std::string disassembly() const;

  bool has_succeeded;
  std::string printed;

 private:
  TemporaryFolder folder_;
};
