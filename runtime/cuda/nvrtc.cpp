#include "cuda/nvrtc.hpp"

#include "cuda/architecture.hpp"
#include "cuda/shared_library.hpp"
#include "fail.hpp"

#include <nvrtc.h>

#include <algorithm>
#include <type_traits>

namespace kiln::cuda {
namespace {

using detail::concatenate;
using detail::fail;

std::string identify(const std::filesystem::path& file) {
  std::error_code ignored;  // A file that cannot be read cannot be loaded either, which says why.
  return concatenate(file, ' ', file_size(file, ignored), ' ',
                     last_write_time(file, ignored).time_since_epoch().count());
}

CudaVersion read_version(const SharedLibrary& nvrtc) {
  CudaVersion version;
  if (nvrtc.symbol<decltype(&nvrtcVersion)>("nvrtcVersion")(&version.major, &version.minor) != NVRTC_SUCCESS)
    fail("NVRTC does not tell its version");
  if (version.major < 12) fail("NVRTC is ", version, ", but Kiln needs 12 or later");
  return version;
}

/// NVRTC asks the loader for this by bare name, and does not look in its own folder.
SharedLibrary load_builtins(const SharedLibrary& nvrtc, CudaVersion version) try {
  const std::string name = concatenate("libnvrtc-builtins.so.", version);
  const std::filesystem::path beside = nvrtc.file_defining("nvrtcVersion").replace_filename(name);
  std::error_code ignored;
  return SharedLibrary(exists(beside, ignored) ? beside.string() : name);
} catch (const Error& error) {
  fail("NVRTC ", version, " has no usable builtins library: ", error.what());
}

}  // namespace

struct Nvrtc::Library {
  explicit Library(const std::filesystem::path& file) : nvrtc(file) {
    int count = 0;
    check(count_architectures(&count));
    architectures.resize(count);
    check(list_architectures(architectures.data()));
    if (architectures.empty()) fail("NVRTC ", version, " knows no architecture");
    std::ranges::sort(architectures);
  }

  void check(nvrtcResult result) const {
    if (result != NVRTC_SUCCESS) fail("NVRTC ", version, " failed with ", name_error(result));
  }

  /// One of a program's outputs. Text loses its terminating zero.
  template <class Bytes>
  Bytes read(nvrtcProgram program, decltype(&nvrtcGetPTXSize) get_size, decltype(&nvrtcGetPTX) get) const {
    std::size_t size = 0;
    check(get_size(program, &size));
    Bytes bytes(size, {});
    if (size == 0) return bytes;
    check(get(program, reinterpret_cast<char*>(bytes.data())));
    if constexpr (std::is_same_v<Bytes, std::string>) bytes.pop_back();
    return bytes;
  }

  SharedLibrary nvrtc;
  CudaVersion version = read_version(nvrtc);
  SharedLibrary builtins = load_builtins(nvrtc, version);
  std::vector<int> architectures;

#define KILN_NVRTC_FUNCTION(member, function) \
  decltype(&(function)) member = nvrtc.symbol<decltype(&(function))>(#function)
  KILN_NVRTC_FUNCTION(name_error, nvrtcGetErrorString);
  KILN_NVRTC_FUNCTION(count_architectures, nvrtcGetNumSupportedArchs);
  KILN_NVRTC_FUNCTION(list_architectures, nvrtcGetSupportedArchs);
  KILN_NVRTC_FUNCTION(create_program, nvrtcCreateProgram);
  KILN_NVRTC_FUNCTION(destroy_program, nvrtcDestroyProgram);
  KILN_NVRTC_FUNCTION(compile_program, nvrtcCompileProgram);
  KILN_NVRTC_FUNCTION(log_size, nvrtcGetProgramLogSize);
  KILN_NVRTC_FUNCTION(log, nvrtcGetProgramLog);
  KILN_NVRTC_FUNCTION(ptx_size, nvrtcGetPTXSize);
  KILN_NVRTC_FUNCTION(ptx, nvrtcGetPTX);
  KILN_NVRTC_FUNCTION(cubin_size, nvrtcGetCUBINSize);
  KILN_NVRTC_FUNCTION(cubin, nvrtcGetCUBIN);
#undef KILN_NVRTC_FUNCTION
};

Nvrtc::Nvrtc(std::filesystem::path file) : file_(std::move(file)), identity_(identify(file_)) {}

Nvrtc::~Nvrtc() = default;

const Nvrtc::Library& Nvrtc::library() const {
  return library_.get([&] { return std::make_unique<Library>(file_); });
}

CudaVersion Nvrtc::version() const { return library().version; }

ComputeCapability Nvrtc::target_for(ComputeCapability capability) const {
  const std::vector<int>& known = library().architectures;
  const auto newer = std::ranges::upper_bound(known, as_number(capability));
  if (newer == known.begin())
    fail(name_of(capability), " is too old for NVRTC ", version(), ", which starts at sm_", known.front());
  return as_capability(*std::prev(newer));
}

Nvrtc::Output Nvrtc::compile(const KernelRegistrationInfo& info,
                             const std::vector<std::string>& flags) const {
  const Library& api = library();
  nvrtcProgram program = nullptr;
  api.check(api.create_program(&program, std::string(info.cuda_source).c_str(),
                               concatenate(info.cuda_entry_point, ".cu").c_str(), 0, nullptr, nullptr));
  const std::unique_ptr<nvrtcProgram, decltype(api.destroy_program)> owner(&program, api.destroy_program);

  std::vector<const char*> arguments(flags.size());
  std::ranges::transform(flags, arguments.begin(), &std::string::c_str);
  const nvrtcResult result = api.compile_program(program, static_cast<int>(flags.size()), arguments.data());
  auto log = api.read<std::string>(program, api.log_size, api.log);
  if (result != NVRTC_SUCCESS)
    fail("NVRTC ", api.version, " cannot compile '", info.full_name, "' (", api.name_error(result), "):\n",
         log);
  return {api.read<std::string>(program, api.ptx_size, api.ptx),
          api.read<std::vector<std::byte>>(program, api.cubin_size, api.cubin), std::move(log)};
}

}  // namespace kiln::cuda
