#include "harness.hpp"

#include <algorithm>
#include <cassert>
#include <climits>

namespace {

using Cells = std::vector<int>;

/// How many leading cells hold one, if all the others hold zero.
int visited(const Cells& cells) {
  const auto end = std::ranges::find_if(cells, [](int cell) { return cell != 1; });
  return std::all_of(end, cells.end(), [](int cell) { return cell == 0; })
             ? static_cast<int>(end - cells.begin())
             : -1;
}

template <auto Kernel, class... Arguments>
int visits(int size, Arguments... arguments) {
  Cells cells(size);
  kiln::launch<Kernel>(cells, arguments...);
  return visited(cells);
}

KILN_KERNEL void two_guards(std::span<int> cells, std::size_t most) {
  const auto i = kiln::thread_id<std::size_t>().x;
  if (i < most && i < cells.size()) ++cells[i];
}

bool is_past(int i, int n) { return 2 * i + 1 >= n; }

KILN_KERNEL void guard_in_helper(std::span<int> cells, int /*unused*/, int n) {
  const int i = kiln::thread_id().x;
  if (!is_past(i, n)) ++cells[i];
}

struct Grid {
  int columns, rows;
};

KILN_KERNEL void guard_from_struct(std::span<int> cells, Grid grid, int divisor) {
  const auto [x, y, z] = kiln::thread_id();
  if (y >= grid.rows / divisor) return;
  if (x <= grid.columns - 1) ++cells[y * grid.columns + x];
}

KILN_KERNEL void strides_over(std::span<int> cells) {
  for (int i = kiln::thread_id().x; i < std::ssize(cells); i += kiln::extent().x) ++cells[i];
}

TEST(Extent, ComesFromGuards) {
  EXPECT_EQ(visits<two_guards>(100, 40U), 40);
  EXPECT_EQ(visits<two_guards>(100, SIZE_MAX), 100);
  EXPECT_EQ(visits<guard_in_helper>(100, 0, 9), 4);
  EXPECT_EQ(visits<guard_in_helper>(100, 0, 10), 5);
  EXPECT_EQ(visits<guard_in_helper>(100, 0, -3), 0);
  EXPECT_EQ(visits<guard_from_struct>(1000, Grid{17, 21}, 2), 170);
  EXPECT_EQ(visits<strides_over>(77), 77);
  EXPECT_EQ(kiln::info<guard_in_helper>().extent_param_indices, (std::array{2, -1, -1}));
  EXPECT_EQ(kiln::info<guard_from_struct>().extent_param_indices, (std::array{1, 1, -1}));
}

KILN_KERNEL void power_of_two_guards(std::span<int> cells) {
  const auto [x, y, z] = kiln::thread_id();
  if (x >= 8 || y >= 8) return;
  ++cells[y * 8 + x];
}

KILN_KERNEL void guard_and_parity(std::span<int> cells) {
  const int i = kiln::thread_id().x;
  if (i < 64 && i % 2 == 0) ++cells[i / 2];
}

KILN_KERNEL void asserts_first(std::span<int> cells, int width, int height) {
  assert(width > 0);
  const auto [x, y, z] = kiln::thread_id();
  if (x < width && y < height) ++cells[y * width + x];
}

KILN_KERNEL void guard_in_each_arm(std::span<int> cells, int n, std::span<const int> source) {
  const int i = kiln::thread_id().x;
  if (source.empty()) {
    if (i < n) ++cells[n - 1 - i];
  } else if (i < n) {
    cells[n - 1 - i] = source[i];
  }
}

KILN_KERNEL void position_in_one_arm(std::span<int> cells, std::span<const std::int64_t> source, int n) {
  const int i = kiln::thread_id().x;
  auto& tile = kiln::shared<std::int64_t[256]>();
  tile[kiln::local_id().x] = n == 0 ? std::int64_t{i} : source[std::min(i, n - 1)];
  kiln::barrier();
  if (i < std::ssize(cells)) ++cells[i];
}

KILN_KERNEL void id_from_group(std::span<int> cells, int n) {
  const int i = kiln::group_id().x * kiln::group_size().x + kiln::local_id().x;
  if (i < n) ++cells[i];
}

TEST(Extent, ComesFromGuardsInAnyForm) {
  EXPECT_EQ(visits<power_of_two_guards>(100), 64);
  EXPECT_EQ(visits<guard_and_parity>(100), 32);
  EXPECT_EQ(visits<asserts_first>(100, 5, 7), 35);
  EXPECT_EQ(visits<guard_in_each_arm>(100, 37, Cells()), 37);
  EXPECT_EQ(visits<id_from_group>(1000, 600), 600);
  EXPECT_EQ(visits<position_in_one_arm>(70, std::vector<std::int64_t>(3), 3), 70);
}

KILN_KERNEL void not_a_guard(std::span<int> cells, int n) {
  const int i = kiln::thread_id().x;
  cells[i] = i < n ? 1 : 2;
}

KILN_KERNEL void prefers_output(std::span<const int> in, std::span<int> cells) {
  const int i = kiln::thread_id().x;
  cells[i] += in[i];
}

KILN_KERNEL void whole_view(kiln::View<int, 3> cells) {
  const auto [x, y, z] = kiln::thread_id();
  ++cells(z, y, x);
}

TEST(Extent, ComesFromABufferThatTheIdsIndex) {
  Cells cells(50);
  kiln::launch<not_a_guard>(cells, 20);
  EXPECT_EQ(std::ranges::count(cells, 2), 30);
  EXPECT_EQ(kiln::info<not_a_guard>().extent_param_indices[0], -1);

  cells.assign(50, 0);
  kiln::launch<prefers_output>(Cells(70, 1), cells);
  EXPECT_EQ(visited(cells), 50);

  cells.assign(200, 0);
  kiln::launch<whole_view>(kiln::View<int, 3>(cells, 3, 5, 7));
  EXPECT_EQ(visited(cells), 105);
}

KILN_KERNEL void by_last_scalars(std::span<int> cells, int /*depth*/, int height, float /*other*/,
                                 int width) {
  const auto [x, y, z] = kiln::thread_id();
  ++cells[(z * height + y) * width + x];
}

KILN_KERNEL void scalars_swapped(std::span<int> cells, int width, int /*height*/) {
  const auto [x, y, z] = kiln::thread_id();
  ++cells[y * width + x];
}

KILN_KERNEL void half_guarded(std::span<int> cells, int width) {
  const auto [x, y, z] = kiln::thread_id();
  if (x < width) ++cells[y * width + x];
}

TEST(Extent, ComesFromTheLastScalarsIfTheyAgree) {
  EXPECT_EQ(visits<by_last_scalars>(105, 3, 5, 0.0F, 7), 105);
  EXPECT_TRUE(fails_with({"by_last_scalars", "not the size of 'cells'"},
                         [] { visits<by_last_scalars>(106, 3, 5, 0.0F, 7); }));
  EXPECT_TRUE(fails_with({"guard", "kiln::Extent"}, [] { visits<scalars_swapped>(35, 7, 5); }));
  EXPECT_TRUE(fails_with({"no guard on axis y"}, [] { visits<half_guarded>(35, 7); }));
}

KILN_KERNEL void mark_volume(std::span<int> cells, int width, int height) {
  const auto [x, y, z] = kiln::thread_id();
  cells[(z * height + y) * width + x] += kiln::extent().z;
}

TEST(Extent, AnExplicitOneRunsExactlyItsItems) {
  constexpr int width = 150;
  constexpr int height = 20;
  Cells cells(width * height * 6);
  kiln::launch<mark_volume>(kiln::Extent{131, 9U, 2LL}.at(5, 3, 1), cells, width, height);
  EXPECT_TRUE(agree(cells, tabulate(width * height * 6, [](int i) {
                      const int x = i % width;
                      const int y = i / width % height;
                      const int z = i / width / height;
                      return x >= 5 && x < 136 && y >= 3 && y < 12 && z >= 1 && z < 3 ? 2 : 0;
                    })));
}

TEST(Extent, EmptyAndThinOnesWork) {
  for (const auto& [width, height] : {std::pair{0, 5}, {5, 0}, {1, 100'003}, {100'003, 1}, {3, 33'333}}) {
    Cells cells(width * height + 100);
    kiln::launch<scalars_swapped>(kiln::Extent{width, height}, cells, width, height);
    EXPECT_EQ(visited(cells), width * height);
  }
}

KILN_KERNEL void record_wide_ids(std::span<std::int64_t> out, std::int64_t first) {
  const auto i = kiln::thread_id<std::int64_t>().x;
  out[i - first] = i;
}

KILN_KERNEL void record_int_ids(std::span<int> out, int first) {
  const int i = kiln::thread_id().x;
  out[i - first] = i;
}

TEST(Extent, IdsFitTheirTypeOrTheLaunchIsRefused) {
  constexpr std::int64_t first = (std::int64_t{1} << 32) - 50;
  std::vector<std::int64_t> wide(131);
  kiln::launch<record_wide_ids>(kiln::Extent{131}.at(first), wide, first);
  EXPECT_TRUE(agree(wide, tabulate(131, [](int i) { return first + i; })));

  Cells narrow(71);
  kiln::launch<record_int_ids>(kiln::Extent{70}.at(INT_MAX - 69), narrow, INT_MAX - 69);
  EXPECT_EQ(narrow[69], INT_MAX);
  EXPECT_TRUE(fails_with({"thread_id().x", "2147483648"}, [&] {
    kiln::launch<record_int_ids>(kiln::Extent{71}.at(INT_MAX - 69), narrow, INT_MAX - 69);
  }));
}

TEST(Extent, ABadOneIsRefused) {
  Cells cells(10);
  EXPECT_TRUE(fails_with({"negative"}, [&] { kiln::launch<not_a_guard>(kiln::Extent{-1}, cells, 0); }));
  EXPECT_TRUE(fails_with({"axis y", "1-dimensional"},
                         [&] { kiln::launch<not_a_guard>(kiln::Extent{5, 2}, cells, 0); }));
  EXPECT_EQ(visited(cells), 0);
}

KILN_KERNEL void differences(std::span<const int> in, std::span<int> out, int shift) {
  const int i = kiln::thread_id().x;
  if (i < 1 || i >= std::ssize(out)) return;
  out[i] = in[i + shift] - in[i - 1];
}

KILN_KERNEL void sometimes_far(std::span<const int> flags, std::span<int> cells) {
  const int i = kiln::thread_id().x;
  if (flags[i] != 0) ++cells[i];
}

TEST(Bounds, AShortBufferIsRefusedBeforeAnythingRuns) {
  Cells out(100);
  EXPECT_TRUE(fails_with({"element 99 of 'in', which has 99"},
                         [&] { kiln::launch<differences>(counting(99), out, 0); }));
  EXPECT_TRUE(fails_with({"element -1 of 'in'"}, [&] { kiln::launch<differences>(counting(100), out, -2); }));
  EXPECT_TRUE(
      fails_with({"'cells'"}, [&] { kiln::launch<scalars_swapped>(kiln::Extent{10, 11}, out, 10, 11); }));
  EXPECT_EQ(visited(out), 0);
}

using Row = std::array<int, 100>;

KILN_KERNEL void copy_rows(std::span<const Row> in, std::span<Row> out) {
  const int i = kiln::thread_id().x;
  out[i] = in[i];
}

TEST(Bounds, AreCheckedPastAssertionsBranchesOnArgumentsAndLoops) {
  EXPECT_TRUE(fails_with({"element 34 of 'cells'"}, [] { visits<asserts_first>(34, 5, 7); }));
  EXPECT_TRUE(fails_with({"element 36 of 'source'"}, [] { visits<guard_in_each_arm>(100, 37, Cells(36)); }));
  EXPECT_TRUE(fails_with({"element 599 of 'cells'"}, [] { visits<id_from_group>(599, 600); }));
  std::vector<Row> rows(9);
  EXPECT_TRUE(fails_with({"element 8 of 'in'"}, [&] { kiln::launch<copy_rows>(std::vector<Row>(8), rows); }));

  Cells cells(256);
  kiln::launch<id_from_group>(kiln::Extent{256}.at(1000), cells, 2000);
  EXPECT_EQ(visited(cells), 256);
}

TEST(Bounds, ALaunchThatStaysInsideIsNot) {
  Cells out(100);
  kiln::launch<differences>(kiln::Extent{500}, counting(100), out, 0);
  EXPECT_EQ(std::ranges::count(out, 1), 99);
  Cells few(3);
  kiln::launch<sometimes_far>(kiln::Extent{100}, tabulate(100, [](int i) { return i < 3 ? 1 : 0; }), few);
  EXPECT_EQ(visited(few), 3);
}

}  // namespace
