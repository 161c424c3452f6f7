#include "expectations.hpp"

namespace {

TEST(Accesses, AReportNamesEverything) {
  auto from = counting(100);
  from[42] = 100;
  std::vector<int> out(100);
  EXPECT_TRUE(
      reports<gather>({"kernel 'gather' failed in work item (42, 0, 0): ",
                       line_marked("gather") +
                           ": reads element 100 of 'in' (a buffer of 100 elements), which is out of bounds"},
                      from, counting(100), out));
  from[42] = -1;
  EXPECT_TRUE(reports<gather>({"element -1 of 'in'"}, from, counting(100), out));
  EXPECT_TRUE(reports<gather>({"element 0 of 'in' (a buffer of 0 elements)"}, from, ConstInts(), out));
}

TEST(Accesses, AreStoppedBeforeTheyHappen) {
  std::vector<int> memory(8);
  EXPECT_TRUE(reports<scatter>({line_marked("scatter") + ": writes element 4 of 'out'"}, std::array{0, 4},
                               Ints(memory).first(4)));
  EXPECT_EQ(memory, (std::vector{1, 0, 0, 0, 0, 0, 0, 0}));
  EXPECT_TRUE(reports<scatter>({"element 2000000000 of 'out'"}, std::array{2'000'000'000}, memory));
}

TEST(Accesses, BelongToTheObjectThatThePointerCameFrom) {
  const auto memory = counting(8);
  const ConstInts first = ConstInts(memory).first(4);
  const ConstInts second = ConstInts(memory).last(4);
  std::vector<int> out(1);
  kiln::launch<read_either>(first, second, std::array{0, -1, 4}, -1, out);
  EXPECT_EQ(out[0], 7);
  EXPECT_TRUE(reports<read_either>({"element 4 of 'first'"}, first, second, std::array{2, 3}, 1, out));
  EXPECT_TRUE(reports<read_either>({"element -1 of 'second'"}, first, second, std::array{0, -1}, -1, out));
}

TEST(Accesses, ToEveryKindOfMemory) {
  std::vector<int> out(256);
  const Weights weights = {{0, 0, 0, 0, 0, 100}};
  const auto reports_at = [&](const std::array<int, 5>& at, const std::string& text) {
    return reports<index_own_memory>({text}, kiln::Extent{256}, weights, at, out);
  };
  kiln::launch<index_own_memory>(kiln::Extent{256}, weights, std::array{3, 0, 4, 5, 3}, out);
  EXPECT_EQ(out[3], 1 + 11 + 100 + 'e');
  EXPECT_TRUE(
      reports_at({4}, line_marked("private") + ": writes element 4 of 'counts' (a private array of 4 "));
  EXPECT_TRUE(
      reports_at({0, 1}, line_marked("shared") + ": writes element 256 of 'tile' (shared memory of 256 "));
  EXPECT_TRUE(reports_at({0, 0, 5}, "element 5 of 'primes' (a constant table of 5 "));
  EXPECT_TRUE(reports_at({0, 0, 0, 6}, "element 6 of 'weights' (a parameter of 6 "));
  EXPECT_TRUE(reports_at({0, 0, 0, 0, 1000}, "element 1000 of a constant table of 5 "));
  EXPECT_TRUE(reports<fill_sized>({"(7, 0, 0)", "element 7 of 'cells' (shared memory of 7 "}, kiln::Extent{8},
                                  kiln::Shared<int>(7), counting(8), out));
}

TEST(Accesses, ToAnArrayThatTheOptimiserRemoves) {
  std::vector<int> out(1);
  kiln::launch<sum_window>(counting(5), out, false, false);
  EXPECT_EQ(out[0], 6);
  EXPECT_TRUE(
      reports<sum_window>({line_marked("unrolled") + ": writes element 4 of 'window' (a private array of 4 "},
                          counting(5), out, true, false));
  EXPECT_TRUE(reports<sum_window>({"reads element -1 of 'window'"}, counting(5), out, false, true));
}

TEST(Accesses, ThatAGpuWouldNotSurvive) {
  std::vector<std::uint8_t> bytes(10);
  const auto reports_at = [&](const std::array<int, 2>& at, const std::string& text) {
    return reports<poke_bytes>({text}, kiln::Extent{1}, bytes, counting(1), at);
  };
  EXPECT_TRUE(reports_at({8, -1}, "out of bounds"));
  EXPECT_TRUE(reports_at({2, -1}, "misaligned"));
  EXPECT_TRUE(reports_at({4, 0}, "writes element 0 of 'in' (a buffer of 1 element), which is read-only"));
}

TEST(UnwrittenSharedMemory, IsFoundInEachGroupAfresh) {
  std::vector<int> out(48);
  kiln::launch<read_shared>(out, -1);
  EXPECT_EQ(out[47], 0);
  EXPECT_TRUE(
      reports<read_shared>({"(36, 0, 0)", line_marked("unwritten"), "'queue'", "uninitialised"}, out, 37));
}

TEST(UnwrittenSharedMemory, IsFoundUnderAnAtomic) {
  std::vector<int> out(256);
  EXPECT_TRUE(
      reports<count_without_zeroing>({"atomically updates element 0 of 'count'", "uninitialised"}, out));
}

TEST(UnwrittenSharedMemory, MayBeThePaddingOrUnusedPartOfACopy) {
  std::vector<Padded> out(16);
  std::vector<double> numbers(16);
  kiln::launch<copy_with_padding>(kiln::Extent{16}, out, numbers);
  EXPECT_EQ(out[1].value, 14);
  EXPECT_EQ(numbers[0], -1);
  EXPECT_EQ(numbers[1], 14);
}

TEST(UnwrittenSharedMemory, IsNotReadSpeculatively) {
  std::vector<int> out(257);
  std::vector<int> cell(1);
  out[0] = 5;
  kiln::launch<read_conditionally>(kiln::Extent{256}, out, cell, 5);
  EXPECT_EQ(out[6], 14);
  EXPECT_TRUE(reports<read_conditionally>({"data race"}, kiln::Extent{256}, out, cell, 6));
}

}  // namespace
