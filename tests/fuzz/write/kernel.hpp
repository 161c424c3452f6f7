#pragma once

#include "write/code.hpp"

#include <cstdint>

namespace fuzz {

/// The definition of a kernel named `kernel`, whose metadata says how to launch it.
Code write_kernel(std::uint64_t seed);

/// What must stand before the kernels of a file.
std::string preamble();

}  // namespace fuzz
