// Kernels with a fault that an argument turns on. A `// @name` marks a line that a report must give.
#pragma once

#include <kiln/kernel.hpp>

#include <array>
#include <atomic>
#include <cassert>
#include <cstdint>
#include <cstdio>
#include <optional>
#include <span>

using Ints = std::span<int>;
using ConstInts = std::span<const int>;

KILN_KERNEL void gather(ConstInts from, ConstInts in, Ints out) {
  const int i = kiln::thread_id().x;
  if (i < std::ssize(from)) out[i] = in[from[i]];  // @gather
}

KILN_KERNEL void scatter(ConstInts to, Ints out) {
  const int i = kiln::thread_id().x;
  if (i < std::ssize(to)) out[to[i]] = i + 1;  // @scatter
}

/// The pointer goes through a select, a loop and memory on its way to the access.
KILN_KERNEL void read_either(ConstInts first, ConstInts second, ConstInts choices, int index, Ints out) {
  std::array<const int*, 3> starts = {first.data(), second.data(), first.data()};
  const int* chosen = starts[choices[0]];
  for (const int choice : choices.subspan(1)) chosen = choice < 0 ? starts[-choice] : chosen + choice;
  out[kiln::thread_id().x] = chosen[index];
}

inline constexpr std::array<int, 5> primes = {2, 3, 5, 7, 11};
inline constexpr std::array<const char*, 2> words = {"kiln", "fire"};

struct Weights {
  std::array<int, 6> values;
};

KILN_KERNEL void index_own_memory(Weights weights, std::array<int, 5> at, Ints out) {
  auto& tile = kiln::shared<int[256]>();
  std::array<int, 4> counts = {};
  const int i = kiln::thread_id().x;
  counts[at[0]] = 1;    // @private
  tile[i + at[1]] = i;  // @shared
  out[i] = counts[i % 4] + primes[at[2]] + weights.values[at[3]] + words[i % 2][at[4]];
}

/// Its loops unroll, after which the array is only registers.
KILN_KERNEL void sum_window(ConstInts in, Ints out, bool writes_too_far, bool reads_too_early) {
  int window[4];
  for (int k = 0; k <= 4; ++k)
    if (k < 4 || writes_too_far) window[k] = in[k];  // @unrolled
  int sum = 0;
  for (int k = -1; k < 4; ++k)
    if (k >= 0 || reads_too_early) sum += window[k];
  out[kiln::thread_id().x] = sum;
}

KILN_KERNEL_WITH(.group = {8})
void fill_sized(kiln::Shared<int> cells, ConstInts at, Ints out) {
  cells[at[kiln::local_id().x]] = 1;
  out[kiln::thread_id().x] = 0;
}

KILN_KERNEL void poke_bytes(std::span<std::uint8_t> bytes, ConstInts in, ConstInts at) {
  if (at[0] >= 0) *reinterpret_cast<int*>(&bytes[at[0]]) = 1;
  if (at[1] >= 0) const_cast<int&>(in[at[1]]) = 1;
}

KILN_KERNEL void shift(ConstInts in, Ints out, int distance) {
  const int i = kiln::thread_id().x;
  if (i >= std::ssize(out)) return;
  const int value = in[(i + distance) % in.size()];  // @shift_read
  out[i] = value + 1;                                // @shift_write
}

KILN_KERNEL_WITH(.parallel = false)
void running_sum(Ints data) {
  const int i = kiln::thread_id().x;
  if (i > 0 && i < std::ssize(data)) data[i] += data[i - 1];
}

/// Item 0 writes a word, and then each item one byte.
KILN_KERNEL void mix_widths(Ints word, std::span<std::uint8_t> bytes) {
  const int i = kiln::thread_id().x;
  if (i == 0) word[0] = -1;
  if (i < std::ssize(bytes)) bytes[i] = i;
}

KILN_KERNEL void mark_rows(kiln::View<int, 2> marks) {
  const auto [x, y, z] = kiln::thread_id();
  marks(y / 2, x) = y;
}

KILN_KERNEL_WITH(.group = {32})
void reverse_twice(Ints data, bool waits_for_writes, bool waits_for_reads) {
  auto& tile = kiln::shared<int[32]>();
  const int l = kiln::local_id().x;
  int value = data[kiln::thread_id().x];
  tile[l] = value;  // @first_write
  if (waits_for_writes) kiln::barrier();
  value = tile[31 - l];  // @first_read
  if (waits_for_reads) kiln::barrier();
  tile[l] = value + 1;  // @second_write
  kiln::barrier();
  data[kiln::thread_id().x] = tile[31 - l];
}

KILN_KERNEL_WITH(.group = {32})
void read_after_barrier(Ints data, Ints out, int distance) {
  const int i = kiln::thread_id().x;
  data[i] = i;
  kiln::barrier();
  out[i] = data[i ^ distance];
}

KILN_KERNEL void count_and_peek(Ints count, Ints out, int peeker) {
  const int i = kiln::thread_id().x;
  kiln::atomic_add(count[0], 1);
  out[i] = i == peeker ? count[0] : 0;
}

template <std::memory_order Order>
KILN_KERNEL void add_under_lock(Ints locks, Ints total, Ints out, int writes_late) {
  const int i = kiln::thread_id().x;
  const std::atomic_ref lock(locks[i % locks.size()]);
  for (int free = 0; !lock.compare_exchange_weak(free, 1, Order);) free = 0;
  out[i] = total[0]++;
  lock.exchange(0, Order);
  if (i == writes_late) total[0] = 0;
}
KILN_INSTANTIATE(add_under_lock<std::memory_order_acq_rel>);
KILN_INSTANTIATE(add_under_lock<std::memory_order_relaxed>);

/// The group that finishes last adds up what all items wrote. One item of each group speaks for it.
KILN_KERNEL_WITH(.group = {16})
void sum_in_last_group(Ints parts, Ints finished, Ints total, bool has_fences) {
  auto& is_last = kiln::shared<bool>();
  const int l = kiln::local_id().x;
  parts[kiln::thread_id().x] = l;
  kiln::barrier();
  if (l == 3) {
    if (has_fences) std::atomic_thread_fence(std::memory_order_release);
    is_last = kiln::atomic_add(finished[0], 16) + 16 == kiln::extent().x;
    if (has_fences) std::atomic_thread_fence(std::memory_order_acquire);
  }
  kiln::barrier();
  if (!is_last) return;
  for (int i = l; i < std::ssize(parts); i += 16) kiln::atomic_add(total[0], parts[i]);
}

KILN_KERNEL_WITH(.group = {16})
void read_shared(Ints out, int lazy_item) {
  struct Queue {
    int size;
    std::array<int, 16> cells;
  };
  auto& queue = kiln::shared<Queue>();
  const int l = kiln::local_id().x;
  if (l == 0) queue.size = 16;
  if (kiln::thread_id().x != lazy_item) queue.cells[l] = l;
  kiln::barrier();
  out[kiln::thread_id().x] = queue.cells[(l + 1) % queue.size];  // @unwritten
}

KILN_KERNEL void count_without_zeroing(Ints out) {
  auto& count = kiln::shared<int>();
  out[kiln::thread_id().x] = kiln::atomic_add(count, 1);
}

struct alignas(16) Padded {
  char tag;
  int value;
};

KILN_KERNEL_WITH(.group = {16})
void copy_with_padding(std::span<Padded> out, std::span<double> numbers) {
  auto& records = kiln::shared<Padded[16]>();
  auto& optionals = kiln::shared<std::array<std::optional<double>, 16>>();
  const int l = kiln::local_id().x;
  records[l].tag = 'a';
  records[l].value = l;
  std::construct_at(&optionals[l]);
  if (l % 2 == 0) optionals[l].emplace(l);
  kiln::barrier();
  out[l] = records[15 - l];
  const std::optional<double> copy = optionals[15 - l];
  numbers[l] = copy.value_or(-1);
}

inline int read_if(bool is_wanted, const int& place) { return is_wanted ? place : 0; }

/// An optimiser would like to load these before it tests the conditions.
KILN_KERNEL void read_conditionally(Ints out, Ints cell, int owner) {
  auto& own = kiln::shared<int>();
  const int l = kiln::local_id().x;
  if (l == out[0]) own = cell[0] = 7;
  out[l + 1] = (l == owner ? own : 0) + read_if(l == owner, cell[0]);
}

KILN_KERNEL_WITH(.group = {64})
void summarise_groups(ConstInts in, Ints sums, kiln::Sum<int> total, int forbidden) {
  const int i = kiln::thread_id().x;
  assert(in[i] != forbidden);  // @assert
  total.add(in[i]);
  const int sum = kiln::group_sum(in[i]);
  if (kiln::local_id().x == 0) sums[kiln::group_id().x] = sum;
}

KILN_KERNEL void greet() { std::printf("item %d\n", kiln::thread_id().x); }
