#pragma once

#include <kiln/kernel.hpp>

#include <span>

#ifndef AMOUNT
#define AMOUNT 0  // Only the generator is given one.
#endif

KILN_KERNEL void plugged(std::span<int> values) { values[kiln::thread_id().x] += AMOUNT; }
