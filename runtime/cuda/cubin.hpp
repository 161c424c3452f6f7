// A cubin is an ELF file.
#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>

namespace kiln::cuda {

bool is_cubin(std::span<const std::byte> image);

/// The size of each section, by name. Throws if any part of the file lies outside `cubin`: the driver
/// takes no length, and would read on.
std::map<std::string, std::size_t> section_sizes(std::span<const std::byte> cubin);

}  // namespace kiln::cuda
