#pragma once

#include <kiln/registry.hpp>

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace kiln::tool {

/// A program or shared library, laid out in memory just far enough for its tables of kernels to be read.
/// None of its code runs, so it may be for another processor, or need libraries that are not here.
class Binary {
 public:
  /// Throws if the file is anything else, or is cut short, or was built with another version of Kiln.
  explicit Binary(const std::string& path);

  /// They live as long as this object. Their function pointers must not be called.
  [[nodiscard]] const std::vector<const KernelRegistrationInfo*>& kernels() const { return kernels_; }

 private:
  std::shared_ptr<std::byte> memory_;
  std::vector<const KernelRegistrationInfo*> kernels_;
};

}  // namespace kiln::tool
