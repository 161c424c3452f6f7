#include "cuda/shared_library.hpp"

#include "fail.hpp"

#include <dlfcn.h>

#include <utility>

namespace kiln::cuda {

SharedLibrary::SharedLibrary(std::string name)
    : name_(std::move(name)), handle_(dlopen(name_.c_str(), RTLD_LAZY | RTLD_LOCAL)) {
  if (handle_ == nullptr) detail::fail("cannot load ", dlerror());
}

void* SharedLibrary::address_of(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) detail::fail(name_, " lacks ", name, ", so it is damaged or older than CUDA 12");
  return address;
}

std::filesystem::path SharedLibrary::file_defining(const char* name) const {
  Dl_info found{};
  return dladdr(address_of(name), &found) != 0 ? found.dli_fname : name_;
}

}  // namespace kiln::cuda
