#pragma once

#include "harness/contestant.hpp"

#include <dlfcn.h>

#include <string>

namespace bench {

/// One build of a file under peers/. It stays loaded, since its threads may outlive any use of it.
class Module {
 public:
  explicit Module(const std::string& name)
      : handle_(dlopen(("$ORIGIN/peers/" + name + ".so").c_str(), RTLD_NOW | RTLD_LOCAL)) {
    if (handle_ == nullptr) throw Unavailable(std::string(dlerror()) + "; ./dev bench builds it");
  }

  /// Null if there is no such function.
  [[nodiscard]] void* find(const std::string& function) const { return dlsym(handle_, function.c_str()); }

  [[nodiscard]] void* at(const std::string& function) const {
    void* address = find(function);
    if (address == nullptr) throw std::runtime_error("a module lacks the function " + function);
    return address;
  }

 private:
  void* handle_;
};

}  // namespace bench
