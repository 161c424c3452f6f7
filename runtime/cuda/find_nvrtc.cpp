#include "cuda/find_nvrtc.hpp"

#include <kiln/cuda.hpp>

#include "cuda/shared_library.hpp"
#include "environment.hpp"
#include "fail.hpp"

#include <dlfcn.h>

#include <array>
#include <functional>

namespace kiln::cuda {
namespace {

using detail::concatenate;
using detail::environment;
using detail::fail;
using Path = std::filesystem::path;

constexpr std::array majors = {13, 12};

/// The program's run path, LD_LIBRARY_PATH and the system's folders.
std::vector<Path> loader_folders() {
  const std::unique_ptr<void, int (*)(void*)> program(dlopen(nullptr, RTLD_LAZY), dlclose);
  Dl_serinfo size{};
  if (dlinfo(program.get(), RTLD_DI_SERINFOSIZE, &size) != 0) return {};
  std::vector<Dl_serinfo> storage(size.dls_size / sizeof size + 1, size);
  if (dlinfo(program.get(), RTLD_DI_SERINFO, storage.data()) != 0) return {};
  const Dl_serpath* entries = storage.front().dls_serpath;
  std::vector<Path> folders(size.dls_cnt);
  for (std::size_t index = 0; index < folders.size(); ++index) folders[index] = entries[index].dls_name;
  return folders;
}

std::vector<Path> search_folders() {
  std::vector<Path> folders = loader_folders();
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const auto root = environment(variable))
      folders.insert(folders.end(), {Path(*root) / "lib64", Path(*root) / "lib"});
  }
  folders.insert(folders.end(), {KILN_CUDA_LIBRARY_DIR, "/usr/local/cuda/lib64"});
  return folders;
}

Path locate(int major) {
  const std::string name = concatenate("libnvrtc.so.", major);
  for (const Path& folder : search_folders()) {
    std::error_code absent;
    if (Path file = canonical(folder / name, absent); !absent) return file;
  }
  // Only loading can tell what the loader's own cache holds.
  return SharedLibrary(name).file_defining("nvrtcVersion");
}

/// The first installation that `check` does not throw on.
const Nvrtc& first_nvrtc(const std::function<void(const Nvrtc&)>& check) {
  static auto& installations = *new std::array<Attempted<Nvrtc>, majors.size()>;
  static const auto& named = *new Path(environment("KILN_NVRTC").value_or(""));
  std::string problems;
  for (std::size_t index = 0; index < (named.empty() ? majors.size() : 1); ++index) {
    try {
      const Nvrtc& nvrtc = installations[index].get(
          [&] { return std::make_unique<Nvrtc>(named.empty() ? locate(majors[index]) : named); });
      check(nvrtc);
      return nvrtc;
    } catch (const Error& error) {
      problems += concatenate(error.what(), "; ");
    }
  }
  fail(problems, "install a CUDA Toolkit that suits, or set KILN_NVRTC to its libnvrtc.so");
}

}  // namespace

const Nvrtc& default_nvrtc() {
  return first_nvrtc([](const Nvrtc&) {});
}

const Nvrtc& nvrtc_for(ComputeCapability capability, CudaVersion driver) {
  return first_nvrtc([&](const Nvrtc& nvrtc) {
    const Code code = nvrtc.target_for(capability) == capability ? Code::cubin : Code::ptx;
    if (!can_load(driver, nvrtc.version(), code))
      fail("the driver supports CUDA ", driver, ", which is older than NVRTC ", nvrtc.version(),
           " and cannot load its code");
  });
}

std::string why_no_nvrtc() {
  return problem_with([] { return default_nvrtc().version(); });
}

}  // namespace kiln::cuda
