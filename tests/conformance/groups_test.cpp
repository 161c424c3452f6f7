#include "harness.hpp"

#include <algorithm>
#include <numeric>

namespace {

KILN_KERNEL_WITH(.group = {16, 16})
void tiled_transpose(std::span<const int> in, std::span<int> out, int width, int height) {
  auto& tile = kiln::shared<int[16][17]>();
  const auto [x, y, z] = kiln::thread_id();
  const auto [lx, ly, lz] = kiln::local_id();
  if (x < width && y < height) tile[ly][lx] = in[y * width + x];
  kiln::barrier();
  const int column = y - ly + lx;
  const int row = x - lx + ly;
  if (column < height && row < width) out[row * height + column] = tile[lx][ly];
}

TEST(Groups, SharedMemoryAndABarrier) {
  for (const auto& [width, height] : {std::pair{1, 1}, {16, 32}, {53, 70}}) {
    std::vector<int> out(width * height);
    kiln::launch<tiled_transpose>(kiln::Extent{width, height}, counting(width * height), out, width, height);
    EXPECT_TRUE(
        agree(out, tabulate(width * height, [w = width, h = height](int i) { return i % h * w + i / h; })));
  }
}

KILN_KERNEL_WITH(.group = {5, 3, 2})
void report_positions(std::span<std::array<int, 4>> out) {
  const auto pack = [](kiln::Index3<int> v) { return v.x + 100 * v.y + 10'000 * v.z; };
  const auto id = kiln::thread_id();
  const auto size = kiln::extent();
  out[(id.z * size.y + id.y) * size.x + id.x] = {pack(kiln::local_id()), pack(kiln::group_id()),
                                                 pack(kiln::group_size()), pack(size)};
}

TEST(Groups, TheExtentIsRoundedUp) {
  std::vector<std::array<int, 4>> out(15 * 6 * 4);
  kiln::launch<report_positions>(kiln::Extent{11, 4, 3}, out);
  EXPECT_TRUE(agree(out, tabulate(15 * 6 * 4, [](int i) {
                      const int x = i % 15;
                      const int y = i / 15 % 6;
                      const int z = i / 90;
                      return std::array{x % 5 + y % 3 * 100 + z % 2 * 10'000,
                                        x / 5 + y / 3 * 100 + z / 2 * 10'000, 20'305, 40'615};
                    })));
}

/// Has a barrier on each side, so that it can be called again at once.
int from_neighbour(int value, int distance) {
  auto& cells = kiln::shared<std::array<int, 48>>();
  const int l = kiln::local_id().x;
  kiln::barrier();
  cells[l] = value;
  kiln::barrier();
  return cells[(l + distance) % 48];
}

KILN_KERNEL_WITH(.group = {48})
void rotate_and_mix(std::span<int> data, int rounds) {
  const int i = kiln::thread_id().x;
  std::array<int, 4> history = {i, 0, 0, 0};
  int value = data[i];
  for (int round = 0; round < rounds; ++round) {
    if (round % 3 != 1) value = from_neighbour(value, round) + history[(i + round) % 4];
    history[value % 4] += round;
  }
  data[i] = from_neighbour(value, 1);
}

TEST(Groups, BarriersInHelpersBranchesAndLoops) {
  constexpr int size = 48 * 5;
  for (const int rounds : {0, 1, 7}) {
    auto data = tabulate(size, [](int i) { return i * 3; });
    auto wanted = data;
    auto history = tabulate(size, [](int i) { return std::array{i, 0, 0, 0}; });
    const auto neighbour = [](int i, int distance) { return i / 48 * 48 + (i + distance) % 48; };
    for (int round = 0; round < rounds; ++round) {
      if (round % 3 != 1)
        wanted =
            tabulate(size, [&](int i) { return wanted[neighbour(i, round)] + history[i][(i + round) % 4]; });
      for (int i = 0; i < size; ++i) history[i][wanted[i] % 4] += round;
    }
    kiln::launch<rotate_and_mix>(data, rounds);
    EXPECT_TRUE(agree(data, tabulate(size, [&](int i) { return wanted[neighbour(i, 1)]; })));
  }
}

KILN_KERNEL_WITH(.group = {64})
void fold_and_leave(std::span<const int> in, std::span<int> sums, kiln::Shared<int> partial) {
  const int l = kiln::local_id().x;
  auto& other = kiln::shared<int>();
  if (l == 63) other = static_cast<int>(partial.size());
  partial[l] = in[kiln::thread_id().x];
  for (int half = 32; half > 0; half /= 2) {
    if (l >= half) return;
    kiln::barrier();
    partial[l] += partial[l + half];
  }
  sums[kiln::group_id().x] = partial[0] + other;
}

TEST(Groups, ItemsThatReturnNoLongerTakePart) {
  const auto in = counting(64 * 9);
  std::vector<int> sums(9);
  kiln::launch<fold_and_leave>(in, sums, kiln::Shared<int>(70));
  EXPECT_TRUE(agree(sums, tabulate(9, [](int group) { return 64 * 64 * group + 63 * 32 + 70; })));
  EXPECT_TRUE(fails_with({"fold_and_leave", "limit"},
                         [&] { kiln::launch("fold_and_leave", in, sums, kiln::Shared<int>(1 << 28)); }));
}

bool leaves(int i, int every) { return scramble(i) % every == 1; }

template <class T, int Width, int Height>
KILN_KERNEL_WITH(.group = {Width, Height})
void collectives(std::span<std::array<T, 4>> out, int every) {
  const int i = (kiln::group_id().y * Height + kiln::local_id().y) * Width + kiln::local_id().x;
  if (leaves(i, every)) return;
  const T value = small_number<T, 200>(i);
  out[i] = {kiln::group_sum(value), kiln::group_min(value), kiln::group_max(value),
            kiln::group_exclusive_sum(value)};
}

template <class T, int Width, int Height>
void check_collectives() {
  constexpr int size = Width * Height;
  for (const int every : {1, 3}) {
    std::vector<std::array<T, 4>> out(size * 3);
    auto wanted = out;
    for (int first = 0; first < size * 3; first += size) {
      std::array<T, 4> totals = {0, std::numeric_limits<T>::max(), std::numeric_limits<T>::lowest(), 0};
      for (int i = first; i < first + size; ++i) {
        if (leaves(i, every)) continue;
        wanted[i][3] = totals[0];
        totals = {static_cast<T>(totals[0] + small_number<T, 200>(i)),
                  std::min(totals[1], small_number<T, 200>(i)), std::max(totals[2], small_number<T, 200>(i))};
      }
      for (int i = first; i < first + size; ++i)
        if (!leaves(i, every)) std::copy_n(totals.begin(), 3, wanted[i].begin());
    }
    kiln::launch<collectives<T, Width, Height>>(kiln::Extent{Width, Height * 3}, out, every);
    EXPECT_TRUE(agree(out, wanted)) << Width << " x " << Height;
  }
}

TEST(Groups, Sums) {
  check_collectives<int, 128, 2>();
  check_collectives<float, 12, 5>();
  check_collectives<std::uint64_t, 33, 1>();
  check_collectives<double, 8, 8>();
  check_collectives<std::int16_t, 16, 4>();
}

KILN_KERNEL void disagree(std::span<int> out) {
  const int i = kiln::thread_id().x;
  if (i % 100 == 7) {
    out[i] = 1;
    kiln::barrier();
  } else {
    kiln::barrier();
    out[i] = 2;
  }
}

TEST(Groups, ItemsAtDifferentBarriersAreAnErrorOnTheCpu) {
  if (!is_on_host()) GTEST_SKIP() << "a GPU does not report this";
  std::vector<int> out(512);
  EXPECT_TRUE(fails_with({"disagree", "different barriers", "groups_test.cpp"},
                         [&] { kiln::launch<disagree>(out); }));
}

KILN_KERNEL void count_in_shared(std::span<const std::uint8_t> in, std::span<int> bins,
                                 kiln::Sum<int> groups) {
  auto& local = kiln::shared<int[256]>();
  const int l = kiln::local_id().x;
  const int i = kiln::thread_id().x;
  local[l] = 0;
  kiln::barrier();
  if (i < std::ssize(in)) kiln::atomic_add(local[in[i]], 1);
  kiln::barrier();
  kiln::atomic_add(bins[l], local[l]);
  if (l == 0) groups.add(1);
}

TEST(Groups, AtomicsOnSharedMemory) {
  const auto in = tabulate(5000, [](int i) { return static_cast<std::uint8_t>(scramble(i) % 199); });
  std::vector<int> bins(256);
  int groups = -1;
  kiln::launch<count_in_shared>(in, bins, groups);
  EXPECT_TRUE(
      agree(bins, tabulate(256, [&](int bin) { return static_cast<int>(std::ranges::count(in, bin)); })));
  EXPECT_EQ(groups, 20);
}

KILN_KERNEL void add_around_barriers(kiln::Sum<int> total, int rounds) {
  total.add(1);
  for (int round = 0; round < rounds; ++round) {
    kiln::barrier();
    total.add(kiln::thread_id().x);
  }
}

TEST(Groups, AReductionIsFedOnBothSidesOfABarrier) {
  int total = 0;
  kiln::launch<add_around_barriers>(kiln::Extent{512}, total, 3);
  EXPECT_EQ(total, 512 + 3 * (511 * 512 / 2));
}

KILN_KERNEL_WITH(.group = {64})
void count_neighbours(std::span<int> bins, kiln::Shared<std::uint32_t> keys) {
  const int local = kiln::local_id().x;
  keys[local] = scramble(kiln::thread_id().x);
  kiln::barrier();
  kiln::atomic_add(bins[keys[local ^ 1] % static_cast<std::uint32_t>(bins.size())], 1);
}

TEST(Groups, ALargeHistogramLiesApartFromSharedMemory) {
  constexpr int items = 64 * 4000;
  std::vector<int> bins(13'001), wanted(bins.size());
  kiln::launch<count_neighbours>(kiln::Extent{items}, bins, kiln::Shared<std::uint32_t>(64));
  for (int i = 0; i < items; ++i) ++wanted[scramble(i) % wanted.size()];
  EXPECT_TRUE(agree(bins, wanted));
}

}  // namespace
