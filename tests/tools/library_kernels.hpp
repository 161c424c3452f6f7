#pragma once

#include <kiln/kernel.hpp>

#include <span>

KILN_KERNEL void triple(std::span<int> values) { values[kiln::thread_id().x] *= 3; }
