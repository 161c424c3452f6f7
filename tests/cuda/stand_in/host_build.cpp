#include "host_build.hpp"

#include "machine.hpp"
#include "recordings.hpp"

#include <dlfcn.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>

namespace stand_in {
namespace {

bool compile(std::string source, std::string library) {
  std::string shell = "/bin/sh", script = KILN_STAND_IN_BUILD_SCRIPT;
  const std::array<char*, 5> arguments = {shell.data(), script.data(), source.data(), library.data(),
                                          nullptr};
  pid_t child = 0;
  int status = 0;
  return posix_spawn(&child, shell.c_str(), nullptr, nullptr, arguments.data(), environ) == 0 &&
         waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace

HostKernel* build_for_host(const std::string& source, const std::string& entry_point) {
  const std::string text = source + "\nKILN_SHIM_ENTRY(" + entry_point + ")\n";
  const auto folder = folder_for(text);
  const auto library = folder / "host.so";
  // The script is touched whenever the shim changes.
  if (!exists(library) ||
      last_write_time(library) < std::filesystem::last_write_time(KILN_STAND_IN_BUILD_SCRIPT)) {
    write_file(folder / "host.cpp", text);
    const auto draft = draft_of(library);
    require(compile(folder / "host.cpp", draft), CUDA_ERROR_LAUNCH_FAILED,
            "the source does not compile for the host");
    rename(draft, library);
  }
  void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  require(handle != nullptr, CUDA_ERROR_LAUNCH_FAILED, handle == nullptr ? dlerror() : "");
  return reinterpret_cast<HostKernel*>(dlsym(handle, "kiln_shim_launch"));
}

}  // namespace stand_in
