// A file of kernels that were compiled ahead.
#pragma once

#include <kiln/compiled_kernel.hpp>

#include "cuda/version.hpp"

#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace kiln::cuda {

struct Image {
  std::string key;  ///< See `image_key`. The kernel has the architecture.
  CudaVersion compiler;
  CompiledKernel kernel;
};

/// A hash of the source text, its entry point and the options.
std::string image_key(const KernelRegistrationInfo& info, const CompilationOptions& options);

/// Readers see the old file or the new one. Throws if it cannot.
void write_images(const std::filesystem::path& file, std::span<const Image> images);
/// Throws unless the file is whole, undamaged and in this version's format.
std::vector<Image> read_images(const std::filesystem::path& file);

}  // namespace kiln::cuda
