// Loads only images that the real NVRTC made, and that a GPU of this architecture and driver could load.
#include "../../common/files.hpp"
#include "../ptx.hpp"
#include "function.hpp"
#include "recordings.hpp"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <numeric>

struct CUmod_st {
  std::string source, ptx, log;
  std::map<std::string, CUfunc_st> functions = {};
};

namespace stand_in {
namespace {

bool is_elf(const void* image) { return std::strncmp(static_cast<const char*>(image), ELFMAG, SELFMAG) == 0; }

std::string_view whole_image(const void* image) {
  const auto* bytes = static_cast<const char*>(image);
  if (!is_elf(image)) return bytes;
  Elf64_Ehdr header;
  std::memcpy(&header, image, sizeof header);
  return {bytes, std::max(header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr),
                          header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr))};
}

int number_after(std::string_view text, std::string_view marker) {
  return static_cast<int>(std::strtol(std::string(ptx::from_to(text, marker, "\n")).c_str(), nullptr, 10));
}

void check_loadable(const CUmod_st& module, bool is_cubin) {
  const int gpu = current().architecture;
  const int target = number_after(module.ptx, ".target sm_");
  if (target > gpu || (is_cubin && target / 10 != gpu / 10)) throw Refusal{CUDA_ERROR_NO_BINARY_FOR_GPU};
  const std::string_view release = ptx::from_to(module.ptx, "Cuda compilation tools", "\n");
  const int major = number_after(release, "release "), minor = number_after(release, ".");
  const int driver = settings().driver_version;
  if (is_cubin && major > driver / 1000) throw Refusal{CUDA_ERROR_INVALID_IMAGE};
  if (!is_cubin && major * 1000 + minor * 10 > driver) throw Refusal{CUDA_ERROR_UNSUPPORTED_PTX_VERSION};
}

/// PTX gives the sizes; only the source tells a pointer from an integer.
std::vector<CUfunc_st::Parameter> read_parameters(const CUmod_st& module, const std::string& name) {
  const std::string_view kernel = std::string_view(module.source).substr(module.source.find("__global__"));
  std::istringstream declared{std::string(ptx::from_to(kernel, name + "(", ") {"))};
  std::vector<CUfunc_st::Parameter> parameters;
  for (const std::size_t bytes : ptx::sizes(ptx::declaration(module.ptx, name), ".param")) {
    std::string text;
    require(!std::getline(declared, text, ',').fail(), CUDA_ERROR_NOT_SUPPORTED, "cannot read the signature");
    parameters.push_back({bytes, text.find('*') != std::string::npos});
  }
  return parameters;
}

std::map<CUfunction_attribute, int> read_attributes(const CUmod_st& module, const std::string& name) {
  const auto bytes_in = [&](std::string_view space) {
    const std::vector sizes = ptx::sizes(module.ptx, space);
    return static_cast<int>(std::reduce(sizes.begin(), sizes.end()));
  };
  const int reported = number_after(module.log, "Used ");
  const int registers = reported != 0 ? reported : 32;
  int threads = std::min(1024, 16'384 / ((registers + 7) / 8 * 256) * 128);
  if (const int bound = number_after(ptx::declaration(module.ptx, name), ".maxntid"); bound != 0)
    threads = std::min(threads, bound);
  return {{CU_FUNC_ATTRIBUTE_NUM_REGS, registers},
          {CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, threads},
          {CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, bytes_in(".shared")},
          {CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, bytes_in(".local")},
          {CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES, bytes_in(".const")},
          {CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (48 << 10) - bytes_in(".shared")}};
}

}  // namespace

CUfunc_cache cache_preference(CUfunction function) { return function->cache_preference; }

}  // namespace stand_in

using namespace stand_in;

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned /*count*/,
                            CUjit_option* /*options*/, void** /*values*/) {
  return serve(__func__, Needs::context, [&] {
    const auto folder = folder_for(whole_image(image));
    require(exists(folder / "ptx"), is_elf(image) ? CUDA_ERROR_INVALID_IMAGE : CUDA_ERROR_INVALID_PTX,
            "the recording NVRTC did not make this image");
    CUmod_st loaded{read_file(folder / "source.cu"), read_file(folder / "ptx"), read_file(folder / "log")};
    check_loadable(loaded, is_elf(image));
    *module = new CUmod_st(std::move(loaded));
    ++machine().resources.modules;
  });
}

CUresult cuModuleUnload(CUmodule module) {
  return serve(__func__, Needs::context, [&] {
    finish_all_work(current());
    delete module;
    --machine().resources.modules;
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return serve(__func__, Needs::context, [&] {
    if (ptx::declaration(module->ptx, name).empty()) throw Refusal{CUDA_ERROR_NOT_FOUND};
    const CUfunc_st found{&current(), module->source, name, read_parameters(*module, name),
                          read_attributes(*module, name)};
    *function = &module->functions.try_emplace(name, found).first->second;
  });
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  return serve(__func__, Needs::context, [&] { *value = function->attributes.at(attribute); });
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  return serve(__func__, Needs::context, [&] {
    require(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, CUDA_ERROR_NOT_SUPPORTED,
            "this attribute cannot be set");
    require(value + function->attributes.at(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES) <=
                attribute_of(current(), CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
            CUDA_ERROR_INVALID_VALUE, "the opt-in is larger than the GPU allows");
    function->attributes[attribute] = value;
  });
}

CUresult cuFuncSetCacheConfig(CUfunction function, CUfunc_cache preference) {
  return serve(__func__, Needs::context, [&] { function->cache_preference = preference; });
}
