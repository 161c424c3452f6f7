#pragma once

#include <filesystem>
#include <string>

namespace kiln::cuda {

/// A library loaded at run time. It is never unloaded: CUDA's threads and exit handlers outlive any owner.
class SharedLibrary {
 public:
  /// By path, or by a bare name for the loader to find. Throws what the loader says.
  explicit SharedLibrary(std::string name);

  /// Throws if there is none.
  template <class Pointer>
  Pointer symbol(const char* name) const {
    return reinterpret_cast<Pointer>(address_of(name));
  }

  /// The file that defines a symbol, which may be one that this library depends on.
  [[nodiscard]] std::filesystem::path file_defining(const char* name) const;

 private:
  [[nodiscard]] void* address_of(const char* name) const;

  std::string name_;
  void* handle_;
};

}  // namespace kiln::cuda
