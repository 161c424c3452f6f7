#pragma once

#include <kiln/kernel.hpp>

#include <cstdint>
#include <span>
#include <stdexcept>

/// Its loop makes the runtime measure its cost.
KILN_KERNEL void add_repeatedly(std::span<int> data, int times, kiln::Sum<std::int64_t> total) {
  const int i = kiln::thread_id().x;
  if (i >= std::ssize(data)) return;
  for (int time = 0; time < times; ++time) data[i] += data[i] < 0 ? 0 : 1;
  total.add(data[i]);
}

KILN_KERNEL_WITH(.group = {8})
void reverse_groups(std::span<int> data, int forbidden) {
  auto& tile = kiln::shared<int[8]>();
  const int i = kiln::thread_id().x;
  tile[i % 8] = data[i];
  kiln::barrier();
  if (i == forbidden) throw std::runtime_error("forbidden");
  data[i] = tile[7 - i % 8];
}

KILN_KERNEL void increment(std::span<int> data) { ++data[kiln::thread_id().x]; }
