// The real NVRTC, with two functions wrapped to record what it compiles.
#include "recordings.hpp"

#include <dlfcn.h>
#include <nvrtc.h>

#include <iostream>

namespace {

/// Kiln creates and compiles a program on one thread, with no other in between.
thread_local std::string current_source;

template <class Function>
Function* real(Function* /*wrapper*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

std::string output(nvrtcProgram program, decltype(&nvrtcGetPTXSize) get_size, decltype(&nvrtcGetPTX) get) {
  std::size_t size = 0;
  get_size(program, &size);
  std::string bytes(size, '\0');
  if (size != 0) get(program, bytes.data());
  return bytes;
}

void record(nvrtcProgram program) try {
  std::string ptx = output(program, nvrtcGetPTXSize, nvrtcGetPTX);
  ptx.erase(ptx.find_last_not_of('\0') + 1);
  for (const std::string& image : {ptx, output(program, nvrtcGetCUBINSize, nvrtcGetCUBIN)}) {
    if (image.empty()) continue;
    const auto folder = stand_in::folder_for(image);
    stand_in::write_file(folder / "source.cu", current_source);
    stand_in::write_file(folder / "log", output(program, nvrtcGetProgramLogSize, nvrtcGetProgramLog));
    stand_in::write_file(folder / "ptx", ptx);
  }
} catch (const std::filesystem::filesystem_error& error) {
  // Compiling has still worked. Only loading the image will be refused.
  std::cerr << "recording NVRTC: " << error.what() << '\n';
}

}  // namespace

nvrtcResult nvrtcCreateProgram(nvrtcProgram* prog, const char* src, const char* name, int numHeaders,
                               const char* const* headers, const char* const* includeNames) {
  current_source = src;
  return real(nvrtcCreateProgram, __func__)(prog, src, name, numHeaders, headers, includeNames);
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram prog, int numOptions, const char* const* options) {
  const nvrtcResult result = real(nvrtcCompileProgram, __func__)(prog, numOptions, options);
  if (result == NVRTC_SUCCESS) record(prog);
  return result;
}
