#include "expectations.hpp"

namespace {

TEST(Races, BetweenTwoWrites) {
  auto to = counting(5000);
  to[4321] = 17;
  std::vector<int> out(5000);
  EXPECT_TRUE(
      reports<scatter>({"kernel 'scatter' failed in work item (4321, 0, 0): ",
                        "writes element 17 of 'out' (a buffer of 5000 elements) in a data race with work "
                        "item (17, 0, 0), which writes it at ",
                        line_marked("scatter")},
                       to, out));
}

TEST(Races, NameItemsByTheirIds) {
  std::vector<int> marks(4 * 9);
  EXPECT_TRUE(reports<mark_rows>({"work item (2, 5, 0): ", "race with work item (2, 4, 0)"},
                                 kiln::Extent{3, 4}.at(2, 3), kiln::View<int, 2>(marks, 4, 9)));
}

TEST(Races, ThroughOverlappingArguments) {
  std::vector<int> data(100);
  kiln::launch<shift>(data, data, 0);
  kiln::launch<shift>(Ints(data).first(50), Ints(data).last(50), 1);
  EXPECT_EQ(data[99], 2);
  EXPECT_TRUE(reports<shift>({"(1, 0, 0): ", line_marked("shift_write") + ": writes element 1 of 'out'",
                              "(0, 0, 0), which reads it at ", line_marked("shift_read")},
                             data, data, 1));
  EXPECT_TRUE(reports<shift>({"(1, 0, 0): ", "reads element 1 of 'in'", "(0, 0, 0), which writes it"},
                             Ints(data).first(99), Ints(data).last(99), 0));
}

TEST(Races, AreByTheByte) {
  std::vector<int> memory(3);
  const std::span bytes(reinterpret_cast<std::uint8_t*>(memory.data()), 12);
  kiln::launch<mix_widths>(kiln::Extent{8}, memory, bytes.subspan(3));
  EXPECT_EQ(bytes[10], 7);
  EXPECT_TRUE(reports<mix_widths>({"(1, 0, 0): ", "data race"}, kiln::Extent{8}, memory, bytes.subspan(2)));
}

TEST(Races, DoNotExistInASerialKernel) {
  std::vector<int> data(100, 1);
  kiln::launch<running_sum>(kiln::Extent{100}, data);
  EXPECT_EQ(data[99], 100);
}

TEST(Races, WhereABarrierIsMissing) {
  auto data = counting(96);
  kiln::launch<reverse_twice>(data, true, true);
  EXPECT_TRUE(agree(data, tabulate(96, [](int i) { return i + 1; })));
  EXPECT_TRUE(reports<reverse_twice>(
      {"data race", "'tile'", line_marked("first_write"), line_marked("first_read"), "no barrier between"},
      data, false, true));
  EXPECT_TRUE(
      reports<reverse_twice>({"(16, 0, 0): ", line_marked("first_read"), "race with work item (15, 0, 0)",
                              line_marked("second_write"), "no barrier between"},
                             data, true, false));
}

TEST(Races, AreNotPreventedAcrossGroupsByABarrier) {
  std::vector<int> data(64);
  std::vector<int> out(64);
  kiln::launch<read_after_barrier>(data, out, 31);
  EXPECT_EQ(out[32], 63);
  EXPECT_TRUE(reports<read_after_barrier>({"(32, 0, 0): ", "race with work item (0, 0, 0)"}, data, out, 32));
}

TEST(Races, BetweenAnAtomicAndAPlainAccess) {
  std::vector<int> count(1);
  std::vector<int> out(100);
  kiln::launch<count_and_peek>(count, out, -1);
  EXPECT_EQ(count[0], 100);
  EXPECT_TRUE(
      reports<count_and_peek>({"(1, 0, 0): ", "atomically updates", "which reads it"}, count, out, 0));
  EXPECT_TRUE(reports<count_and_peek>({"(99, 0, 0): ", "which atomically updates it"}, count, out, 99));
}

TEST(Races, ArePreventedByALockThatAcquiresAndReleases) {
  constexpr auto locked = add_under_lock<std::memory_order_acq_rel>;
  std::vector<int> locks(2);
  std::vector<int> total(1);
  std::vector<int> out(200'000);  // Enough that quadratic time would show.
  const Ints lock = Ints(locks).first(1);
  kiln::launch<locked>(lock, total, out, -1);
  EXPECT_EQ(total[0], 200'000);
  EXPECT_TRUE(reports<locked>({"(8, 0, 0): ", "race with work item (7, 0, 0)"}, lock, total, out, 7));
  locks = {0, 0};
  EXPECT_TRUE(reports<locked>({"(1, 0, 0): ", "data race"}, locks, total, out, -1));
  EXPECT_TRUE(reports<add_under_lock<std::memory_order_relaxed>>({"data race"}, lock, total, out, -1));
}

TEST(Races, ArePreventedByFencesThatBarriersExtendToTheGroup) {
  std::vector<int> parts(16 * 9);
  std::array finished = {0};
  std::array total = {0};
  kiln::launch<sum_in_last_group>(kiln::Extent{16 * 9}, parts, finished, total, true);
  EXPECT_EQ(total[0], 9 * 120);
  finished = {0};
  EXPECT_TRUE(reports<sum_in_last_group>({"'parts'", "data race"}, kiln::Extent{16 * 9}, parts, finished,
                                         total, false));
}

}  // namespace
