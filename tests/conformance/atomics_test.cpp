#include "harness.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>

namespace {

constexpr int items = 60'001;

template <class T>
KILN_KERNEL void combine_atomically(std::span<T> cells, std::span<T> taken) {
  const int i = kiln::thread_id().x;
  const T value = small_number<T, 64>(i);
  kiln::atomic_add(cells[0], value);
  kiln::atomic_min(cells[1], value);
  if (i % 2 == 0) kiln::atomic_max(cells[2], value);
  const int ticket = i + 1;
  taken[i] = kiln::atomic_exchange(cells[3], static_cast<T>(ticket));
  for (T seen = 0; i % 100 == 0;) {
    const T old = kiln::atomic_compare_exchange(cells[4], seen, seen + 2);
    if (old == seen) break;
    seen = old;
  }
}

template <class T>
void check_atomics() {
  std::vector<T> cells = {5, 50, 0, 0, 0};
  std::vector<T> taken(items);
  kiln::launch<combine_atomically<T>>(cells, taken);
  const auto all = tabulate(items, small_number<T, 64>);
  EXPECT_EQ(cells[0], std::accumulate(all.begin(), all.end(), T{5}));
  EXPECT_EQ(cells[1], std::ranges::min(all));
  EXPECT_EQ(cells[2], std::ranges::max(all));
  EXPECT_EQ(cells[4], 2 * (items / 100 + 1));
  taken.push_back(cells[3]);
  std::ranges::sort(taken);
  EXPECT_TRUE(agree(taken, tabulate(items + 1, [](int i) { return static_cast<T>(i); })));
}

TEST(Atomics, OnEveryType) {
  check_atomics<std::int32_t>();
  check_atomics<std::uint32_t>();
  check_atomics<std::int64_t>();
  check_atomics<float>();
  check_atomics<double>();
}

KILN_KERNEL void combine_bits(std::span<std::uint64_t> cells, int count) {
  const int i = kiln::thread_id().x;
  if (i >= count) return;
  kiln::atomic_or(cells[0], 1ULL << (i % 40));
  kiln::atomic_and(cells[1], ~(1ULL << (i % 40)));
  kiln::atomic_xor(cells[2], i);
}

TEST(Atomics, Bitwise) {
  std::vector<std::uint64_t> cells = {0, ~0ULL, 1};
  kiln::launch<combine_bits>(cells, items);
  constexpr std::uint64_t forty_bits = (1ULL << 40) - 1;
  EXPECT_EQ(cells, (std::vector{forty_bits, ~forty_bits, std::uint64_t{items}}));
}

KILN_KERNEL void append_with_atomic_ref(std::span<int> list, std::span<int> length, std::span<float> total,
                                        int count) {
  const int i = kiln::thread_id().x;
  if (i >= count || i % 3 != 0) return;
  list[std::atomic_ref(length[0]).fetch_add(1, std::memory_order_acq_rel)] = i;
  std::atomic_ref(total[0]) += 0.5F;
  std::atomic_ref(length[1]).store(std::atomic_ref(length[2]).load(std::memory_order_acquire),
                                   std::memory_order_release);
}

TEST(Atomics, StandardAtomicRef) {
  std::vector<int> list(1000);
  std::vector<int> length = {0, 0, 42};
  std::vector<float> total(1);
  kiln::launch<append_with_atomic_ref>(list, length, total, 3000);
  std::ranges::sort(list);
  EXPECT_TRUE(agree(list, tabulate(1000, [](int i) { return 3 * i; })));
  EXPECT_EQ(length, (std::vector{1000, 42, 42}));
  EXPECT_EQ(total[0], 500);
}

KILN_KERNEL void histogram(std::span<const unsigned> samples, std::span<unsigned> bins,
                           std::span<unsigned> count) {
  const int i = kiln::thread_id().x;
  if (i >= std::ssize(samples)) return;
  kiln::atomic_add(bins[samples[i] % bins.size()], 2);
  kiln::atomic_add(count[0], 1);
}

TEST(Atomics, HistogramsOfAnySize) {
  for (const int count : {10, 200'003}) {
    const auto samples = tabulate(count, scramble);
    for (const int size : {1, 256, 100'000}) {
      std::vector<unsigned> bins(size, 1);
      auto wanted = bins;
      for (const unsigned sample : samples) wanted[sample % size] += 2;
      wanted[0] += count;
      kiln::launch<histogram>(samples, bins, bins);
      EXPECT_TRUE(agree(bins, wanted));
    }
  }
}

template <class T>
KILN_KERNEL void summarise(std::span<const T> in, kiln::Sum<T> sum, kiln::Min<T> least, kiln::Max<T> most) {
  const int i = kiln::thread_id().x;
  if (i >= std::ssize(in)) return;
  for (int repeat = 0; repeat < i % 3; ++repeat) sum.add(in[i]);
  least.add(in[i]);
  if (i % 2 == 0) most.add(in[i]);
}

template <class T>
void check_reductions() {
  using Limits = std::numeric_limits<T>;
  for (const int size : {0, 1, 65, 1000, items}) {
    const auto in = tabulate(size, small_number<T, 64>);
    std::array<T, 3> wanted = {0, Limits::has_infinity ? Limits::infinity() : Limits::max(),
                               Limits::has_infinity ? static_cast<T>(-Limits::infinity()) : Limits::min()};
    for (int i = 0; i < size; ++i)
      wanted = {static_cast<T>(wanted[0] + i % 3 * in[i]), std::min(wanted[1], in[i]),
                i % 2 == 0 ? std::max(wanted[2], in[i]) : wanted[2]};
    std::array<T, 3> got = {9, 9, 9};
    kiln::launch<summarise<T>>(in, got[0], got[1], got[2]);
    EXPECT_EQ(got, wanted) << size;
  }
}

TEST(Reductions, OnEveryType) {
  check_reductions<std::int32_t>();
  check_reductions<std::uint64_t>();
  check_reductions<std::int16_t>();
  check_reductions<float>();
  check_reductions<double>();
}

KILN_KERNEL void sum_by_sign(std::span<const int> in, kiln::Sum<int> positive, kiln::Sum<int> negative) {
  const int value = in[kiln::thread_id().x];
  (value > 0 ? positive : negative).add(value);
}

KILN_KERNEL void count_by_sign(std::span<const int> in, std::span<int> positive, std::span<int> negative) {
  const int value = in[kiln::thread_id().x];
  kiln::atomic_add(value > 0 ? positive[0] : negative[0], 1);
}

TEST(Reductions, OneMayBeChosenByACondition) {
  const auto in = tabulate(4000, [](int i) { return std::array{1, 2, 3, -5}[i % 4]; });
  std::array<int, 2> totals{};
  kiln::launch<sum_by_sign>(in, totals[0], totals[1]);
  EXPECT_EQ(totals, (std::array{6000, -5000}));
  totals = {};
  kiln::launch<count_by_sign>(in, std::span(totals).first(1), std::span(totals).subspan(1));
  EXPECT_EQ(totals, (std::array{3000, 1000}));
}

KILN_KERNEL void sum_plane(kiln::View<const float, 2> in, kiln::Sum<float> sum) {
  const auto [x, y, z] = kiln::thread_id();
  sum.add(in(y, x));
}

TEST(Reductions, ASumIsAccurateAndTheSameEveryTime) {
  const auto in = tabulate(1001 * 303, fraction);
  const kiln::View<const float, 2> plane(in, 303, 1001);
  const kiln::Device device = kiln::Device::current();
  float first = 0;
  device.launch("sum_plane", plane, first);
  EXPECT_NEAR(first / std::accumulate(in.begin(), in.end(), 0.0), 1, 1e-6);
  kiln::Buffer<float> result(device, 1);
  for (int run = 0; run < 3; ++run) {
    device.launch<sum_plane>(plane, result);
    std::array<float, 1> again{};
    result.copy_to(again);
    EXPECT_EQ(again[0], first);
  }
  EXPECT_TRUE(fails_with({"one element"},
                         [&] { device.launch<sum_plane>(plane, kiln::Buffer<float>(device, 2).span()); }));
}

KILN_KERNEL void count_twice(std::span<int> coarse, std::span<std::int64_t> fine) {
  const std::uint32_t bits = scramble(kiln::thread_id().x);
  kiln::atomic_add(coarse[bits % static_cast<std::uint32_t>(coarse.size())], 1);
  kiln::atomic_add(fine[bits % static_cast<std::uint32_t>(fine.size())], 2);
}

TEST(Atomics, TwoHistogramsOfUnlikeSizes) {
  constexpr int count = 300'007;
  for (const std::uint32_t bins : {5U, 6151U, 20'011U, 600'000U}) {
    std::vector<int> coarse(77), wanted_coarse(77);
    std::vector<std::int64_t> fine(bins), wanted_fine(bins);
    kiln::launch<count_twice>(kiln::Extent{count}, coarse, fine);
    for (int i = 0; i < count; ++i) {
      ++wanted_coarse[scramble(i) % 77];
      wanted_fine[scramble(i) % bins] += 2;
    }
    EXPECT_TRUE(agree(coarse, wanted_coarse));
    EXPECT_TRUE(agree(fine, wanted_fine));
  }
}

}  // namespace
