#pragma once

#include "kernels.hpp"

KILN_KERNEL static void twice(std::span<Cell> cells) { cells[kiln::thread_id<std::size_t>().x].value *= 2; }
