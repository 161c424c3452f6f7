#pragma once

#include <kiln/kernel.hpp>

#include <cstdint>
#include <span>

KILN_KERNEL void add(std::span<int> values, int amount) {
  const int i = kiln::thread_id().x;
  if (i < std::ssize(values)) values[i] += amount;
}

KILN_KERNEL void add_each(std::span<const int> amounts, std::span<int> values) {
  const int i = kiln::thread_id().x;
  if (i < std::ssize(values)) values[i] += amounts[i];
}

KILN_KERNEL void widen(std::span<const std::uint8_t> bytes, std::span<double> values) {
  const int i = kiln::thread_id().x;
  if (i < std::ssize(values)) values[i] = bytes[0];
}

KILN_KERNEL void count_visits(std::span<std::uint8_t> cells) {
  const auto [x, y, z] = kiln::thread_id();
  const auto size = kiln::extent();
  cells[(z * size.y + y) * size.x + x] += 1;
}

KILN_KERNEL_WITH(.backends = kiln::Backend::cpu)
void double_on_cpu(std::span<int> values) {
  const int i = kiln::thread_id().x;
  if (i < std::ssize(values)) values[i] *= 2;
}
