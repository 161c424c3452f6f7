// Each kernel is refused by one printer, at the line whose comment holds a part of the message.
#pragma once

#include <kiln/kernel.hpp>

#include <array>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <span>
#include <utility>

// clang-format off
namespace by_metal {

inline float third_of(float x) {
  return static_cast<float>(x * 0.3333);  // uses double, which Metal lacks
}
KILN_KERNEL void double_in_helper(std::span<float> out) { out[0] = third_of(out[1]); }

KILN_KERNEL void unused_double(double /*scale*/) {}  // in double, which Metal lacks

KILN_KERNEL void wide_product(std::span<std::uint64_t> out) {
  out[0] = __uint128_t{out[1]} * out[2] >> 64;  // an integer of more than 64 bits
}

KILN_KERNEL void prints(float x) {
  std::printf("%f\n", x);  // uses printf
}

KILN_KERNEL void error_function(std::span<float> out) {
  out[0] = std::erf(out[1]);  // the function 'erf'
}

KILN_KERNEL void wide_atomic(std::span<std::int64_t> out) {
  kiln::atomic_add(out[0], 1);  // an atomic that is not 32 bits wide
}

KILN_KERNEL void ordered_atomic(std::span<int> out) {
  std::atomic_ref(out[0]).store(1, std::memory_order_release);  // a memory order that is not relaxed
}

KILN_KERNEL void pointer_in_memory(std::span<int> out, kiln::Shared<int> tile, int choice) {
  int* places[] = {out.data(), tile.data(), out.data() + 1};
  *places[choice] = 1;  // address space is known only at run time
}

KILN_KERNEL void large_tile(int at) {  // needs 32769 bytes of shared memory, past Metal's limit of 32 KiB
  kiln::shared<char[(32 << 10) + 1]>()[at] = 1;
}

KILN_KERNEL void many_buffers(std::array<std::span<int>, 31> /*all*/) {}  // more buffers than the 30

}  // namespace by_metal

namespace by_cuda {

KILN_KERNEL void large_tile(std::span<int> out) {  // needs 49216 bytes of shared memory, past CUDA's limit of 48 KiB
  kiln::shared<char[48 << 10]>()[out[0]] = static_cast<char>(kiln::group_sum(1));
}

KILN_KERNEL void large_parameter(std::array<char, 32744> /*text*/) {}  // has 32768 bytes of parameters

struct Link {
  const Link* next;
  int value;
};
extern const Link second;
constexpr Link first = {&second, 1};
constexpr Link second = {&first, 2};
KILN_KERNEL void ring(std::span<int> out) {  // constants that point to each other
  for (const Link* link = &first; out[0] > 0; link = link->next) out[0] -= link->value;
}

template <int... Each>
void print_all(std::integer_sequence<int, Each...> /*values*/) {
  std::printf("%d", Each...);  // more than CUDA's limit of 32 values
}
KILN_KERNEL void long_printf() { print_all(std::make_integer_sequence<int, 33>()); }

}  // namespace by_cuda
// clang-format on
