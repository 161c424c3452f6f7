#pragma once

#include "cuda/image_file.hpp"

namespace kiln::cuda {

struct ImageFile {
  std::filesystem::path path;
  std::vector<Image> images;
  std::string problem;  ///< Why there are none.
};

/// Those that KILN_CUBINS lists, then those beside the program and each library that is loaded now. Each
/// is read once, and then kept.
std::vector<const ImageFile*> image_files();

}  // namespace kiln::cuda
