// Kernels whose reports are known, with source text that must not become markup.
#pragma once

#include <kiln/kernel.hpp>

struct Pair {
  float first, second;
};

template <class T>
KILN_KERNEL void look_up(std::span<const T> table, std::span<const int> keys, std::span<const Pair> pairs,
                         std::span<T> out) {
  const int i = kiln::thread_id().x;
  if (i >= std::ssize(out)) return;  // </pre><script>alert("&amp;")</script>
  const int key = keys[i];
  const T found = table[key];
  const T scale = pairs[i].first * pairs[i].second;
  out[i] = found * scale;
}
KILN_INSTANTIATE(look_up<float>);

KILN_KERNEL void reverse_groups(std::span<int> values) {
  auto& tile = kiln::shared<std::array<int, 256>>();
  const int seat = kiln::local_id().x;
  tile[seat] = values[kiln::thread_id().x];
  kiln::barrier();
  values[kiln::thread_id().x] = tile[255 - seat];
}

inline constexpr std::array<int, 4> primes = {2, 3, 5, 7};

KILN_KERNEL_WITH(.parallel = false)
void in_order(std::span<int> cells, int height, int width) {
  const auto [x, y, z] = kiln::thread_id();
  if (x >= width || y >= height) return;
  cells[y * width + x] = primes[x * y % 4];
}
