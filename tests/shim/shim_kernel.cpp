#include "shim_kernel.hpp"

#include "../common/files.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <regex>
#include <vector>

namespace kiln_shim {
namespace {

/// Rewrites the two things in Metal's entry that no macro can: attributes, and variables of the group.
std::string for_host(std::string_view metal) {
  constexpr auto rules = std::to_array<std::pair<const char*, const char*>>(
      {{R"(\[\[buffer\((\d+)\)\]\])", "= kiln_shim::Binding{kiln_shim::buffers[$1]}"},
       {R"(\[\[threadgroup\(0\)\]\])", "= kiln_shim::Binding{::kiln_shared_memory}"},
       {R"(\[\[thread_position_in_threadgroup\]\])", "= kiln_shim::here.local"},
       {R"(\[\[threadgroup_position_in_grid\]\])", "= kiln_shim::here.block"},
       {R"(\[\[threads_per_threadgroup\]\])", "= kiln_shim::here.block_size"},
       {R"(threadgroup [^*;()]*;)", "thread_local $&"}});
  const std::size_t entry_start = metal.rfind("\nkernel void ");
  std::string entry(metal.substr(entry_start));
  for (const auto& [pattern, replacement] : rules)
    entry = std::regex_replace(entry, std::regex(pattern), replacement);
  return std::string(metal.substr(0, entry_start)) + entry;
}

}  // namespace

ShimKernel::ShimKernel(Dialect dialect, std::string_view source, std::string_view entry_point)
    : dialect_(dialect) {
  const TemporaryFolder temporary;
  const std::string folder = temporary.path();
  std::ofstream(folder + "/kernel.cpp") << (dialect == Dialect::metal ? for_host(source) : source)
                                        << "\nKILN_SHIM_ENTRY(" << entry_point << ")\n";
  const std::string command = "cd '" + folder + "' && " +
                              (dialect == Dialect::metal ? KILN_METAL_SHIM_COMMAND : KILN_CUDA_SHIM_COMMAND) +
                              " kernel.cpp '" KILN_SHIM_LIBRARY "' -o kernel.so 2> log";
  void* library =
      std::system(command.c_str()) == 0 ? dlopen((folder + "/kernel.so").c_str(), RTLD_NOW) : nullptr;
  if (library == nullptr)
    throw std::runtime_error("this does not build for the host:\n" + std::string(source) +
                             read_file(folder + "/log"));
  library_.reset(library, dlclose);
}

void ShimKernel::launch(const Size& grid, const Size& block, unsigned shared_bytes,
                        std::span<const Argument> arguments) const {
  std::vector<std::byte> scalars;
  std::vector<const void*> passed;
  for (const auto& [value, size, alignment, is_address] : arguments) {
    if (dialect_ == Dialect::cuda) {
      passed.push_back(value);
    } else if (is_address) {
      passed.push_back(*static_cast<const void* const*>(value));
    } else {
      scalars.resize((scalars.size() + alignment - 1) / alignment * alignment);
      std::copy_n(static_cast<const std::byte*>(value), size, std::back_inserter(scalars));
    }
  }
  struct alignas(64) Line {
    std::array<std::byte, 64> bytes;
  };
  std::vector<Line> aligned(scalars.size() / sizeof(Line) + 1);
  std::ranges::copy(scalars, std::as_writable_bytes(std::span(aligned)).begin());
  if (dialect_ == Dialect::metal) passed.insert(passed.begin(), aligned.data());
  using Launch = void(const unsigned*, const unsigned*, unsigned, const void**);
  reinterpret_cast<Launch*>(dlsym(library_.get(), launcher_.c_str()))(grid.data(), block.data(), shared_bytes,
                                                                      passed.data());
}

}  // namespace kiln_shim
