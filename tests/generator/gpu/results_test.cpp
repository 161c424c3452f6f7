// The printed source, run on the host through the shims. None of this runs on a GPU.
#include "kernels.hpp"
#include "on_shim.hpp"

#include <gtest/gtest.h>

#include <numeric>
#include <random>

namespace printed {
namespace {

using kiln::Extent;

constexpr int count = 211;
constexpr std::array both_dialects = {Dialect::cuda, Dialect::metal};

template <class T = int>
std::vector<T> noise(std::size_t size) {
  std::vector<T> values(size);
  std::mt19937 random(size);
  std::ranges::generate(std::as_writable_bytes(std::span(values)),
                        [&] { return static_cast<std::byte>(random()); });
  return values;
}

void expect_same_bytes(std::span<const std::byte> got, std::span<const std::byte> wanted,
                       std::size_t element_size, std::string_view source) {
  const auto difference = std::ranges::mismatch(got, wanted).in1;
  EXPECT_TRUE(difference == got.end())
      << "element " << (difference - got.begin()) / element_size << " differs from the reference's, in\n"
      << source;
}

/// The kernel's first parameter is its output, which must have the same bits in each of its dialects.
template <auto Kernel, class T, class... Rest>
void expect_as_reference(const Extent& extent, const std::vector<T>& initial, const Rest&... rest) {
  std::vector<T> wanted = initial;
  kiln::Device::reference().launch<Kernel>(extent, wanted, rest...);
  for (const Dialect dialect : both_dialects) {
    const std::string_view source =
        dialect == Dialect::cuda ? kiln::info<Kernel>().cuda_source : kiln::info<Kernel>().metal_source;
    if (dialect == Dialect::metal && kiln::info<Kernel>().supported_backends == cuda_only) continue;
    std::vector<T> got = initial;
    EXPECT_EQ(launch_on_shim<Kernel>(dialect, extent, got, rest...).site, 0);
    expect_same_bytes(std::as_bytes(std::span(got)), std::as_bytes(std::span(wanted)), sizeof(T), source);
  }
}

template <auto Kernel, class T, class... Rest>
void expect_as_reference(const Rest&... rest) {
  expect_as_reference<Kernel>(Extent{count}, std::vector<T>(count), rest...);
}

TEST(PrintedResults, ItemsRunFromTheOriginForExactlyTheExtent) {
  expect_as_reference<saxpy>(Extent{count - 20}.at(7, 0), std::vector(count, 1.0F), std::vector(count, 3.0F),
                             0.5F);
}

TEST(PrintedResults, StructsKeepTheirLayout) {
  expect_as_reference<weigh, Particle>(Particle{{1, 2, 3}, 'a', {4}}, 2);
}

TEST(PrintedResults, ComplexNumbersHaveTwoParts) {
  expect_as_reference<conjugate>(Extent{count}, std::vector(count, std::complex(3.0F, 4.0F)));
}

TEST(PrintedResults, ReservedNamesDoNotCollide) {
  expect_as_reference<kernel, float4>(float4{3, 5, {}, {{}, {'a', '1'}}}, 7, 81.0F, 11);
}

TEST(PrintedResults, LoopsAccumulate) { expect_as_reference<row_sums, int>(noise(count * 9), 9); }

TEST(PrintedResults, LoopVariablesChangeAllAtOnce) { expect_as_reference<rotate_variables, unsigned>(); }

TEST(PrintedResults, JumpsOfEveryKindNeedNoGoto) { expect_as_reference<tangle, int>(noise(count)); }

TEST(PrintedResults, SpeculatedArithmeticDoesNotOverflow) {
  expect_as_reference<guarded_overflow, int>(noise(count));
}

TEST(PrintedResults, LoadsStayBeforeStores) {
  expect_as_reference<swap_ends>(Extent{count}, noise(2 * count));
}

TEST(PrintedResults, PointersWalkPrivateArrays) {
  expect_as_reference<sort_privately, int>(noise(count + 9));
}

TEST(PrintedResults, MemoryCanBeReadAsAnotherType) {
  expect_as_reference<pun, Pair>(noise<Packed>(count), noise(count));
}

TEST(PrintedResults, TablesHoldStructsAndSpecialFloats) { expect_as_reference<look_up, Pair>(); }

TEST(PrintedResults, PointersCanChooseTheirAddressSpace) {
  expect_as_reference<choose_memory, float>(Particle{{4, 5, 6}, 0, {}});
}

TEST(PrintedResults, MemoryCanHoldPointers) { expect_as_reference<follow_pointers, int>(noise(count)); }

TEST(PrintedResults, FloatLiteralsAreExact) {
  expect_as_reference<float_literals, float>();
  expect_as_reference<double_literals, double>();
}

TEST(PrintedResults, IntegersMayBeWide) {
  expect_as_reference<wide_bits, std::uint64_t>(noise<std::uint64_t>(count + 1));
}

TEST(PrintedResults, SeparateStatementsDoNotFuse) {
  expect_as_reference<multiply_then_add>(Extent{1}, std::vector{1 + 0x1p-20F}, 1 - 0x1p-20F);
}

TEST(PrintedResults, HalvesRoundAfterEachOperation) {
  expect_as_reference<halves, _Float16>(noise(count), static_cast<_Float16>(0.37F));
}

TEST(PrintedResults, DoublesRoundToHalfOnce) {
  constexpr double tie = 1 + 0x1p-11;
  const std::vector in = {tie,   tie + 0x1p-40,     -tie - 0x1p-40, tie + 0x1p-10 - 0x1p-40,
                          1e300, 0x1p-25 + 0x1p-70, 1e-300};
  expect_as_reference<round_to_half>(Extent{in.size()}, std::vector<_Float16>(in.size()), in);
}

TEST(PrintedResults, EachMathFunctionIsTheOneAskedFor) {
  expect_as_reference<common_math, std::array<float, 32>>(0.0043F);
  expect_as_reference<rare_math, std::array<double, 12>>(0.043F);
}

TEST(PrintedResults, AtomicsUpdateTheirPlaces) {
  expect_as_reference<tally, Tally>(noise(count));
  expect_as_reference<tally_in_order, WideTally>(noise(count));
}

TEST(PrintedResults, PrintfKeepsItsText) {
  testing::internal::CaptureStdout();
  launch_on_shim<chatter>(Dialect::cuda, Extent{9}, 3);
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "\"*/\" ?\?/ é\\ 12%zu 1.5 odd\n");
}

class PrintedLaunch : public testing::TestWithParam<Dialect> {};
INSTANTIATE_TEST_SUITE_P(Shim, PrintedLaunch, testing::ValuesIn(both_dialects),
                         [](const auto& each) { return each.param == Dialect::cuda ? "Cuda" : "Metal"; });

TEST_P(PrintedLaunch, FailureNamesItsSiteAndItem) {
  std::vector<int> out(1);
  const kiln::detail::Failure failure =
      launch_on_shim<picky>(GetParam(), Extent{50, 20}.at(5, 100), out, 44, 113);
  EXPECT_EQ(failure.site, 1);
  EXPECT_EQ(failure.item, (std::array<std::int64_t, 3>{44, 113, 0}));
}

TEST_P(PrintedLaunch, GroupsShareMemory) {
  constexpr int width = 21;
  constexpr int height = 10;
  const std::vector<int> in = noise(width * height);
  std::vector<int> out(in.size());
  launch_on_shim<transpose>(GetParam(), Extent{width, height}, out, in, width, height);
  for (int i = 0; i < width * height; ++i) ASSERT_EQ(out[i % width * height + i / width], in[i]) << i;
}

TEST_P(PrintedLaunch, ItemsThatReturnedTakeNoPartButTheirWritesAreSeen) {
  constexpr int group = 45;
  for (const int rounds : {0, 4, 7}) {
    std::vector<int> wanted(group);
    std::vector<int> staying(group);
    std::iota(staying.begin(), staying.end(), 0);
    for (int round = 0; round < rounds; ++round) {
      std::erase_if(staying, [&](int item) { return item % 5 == round; });
      // The least id and the greatest negated one cancel.
      for (int before = 0; const int item : staying) wanted[item] += before++ + 1000;
    }
    for (const int item : staying) wanted[item] += std::reduce(staying.begin(), staying.end());

    std::vector<int> out(3 * group);
    launch_on_shim<drop_out>(GetParam(), Extent{out.size()}, out, kiln::Shared<int>(group), rounds);
    for (int i = 0; i < 3 * group; ++i)
      ASSERT_EQ(out[i], wanted[i % group]) << "item " << i << ", " << rounds << " rounds";
  }
}

TEST_P(PrintedLaunch, FailedItemLeavesItsGroupRunning) {
  std::vector<int> out(80);
  EXPECT_EQ(launch_on_shim<fail_in_group>(GetParam(), Extent{80}, out, 47).item[0], 47);
  for (int i = 0; i < 80; ++i) ASSERT_EQ(out[i], i < 40 ? 40 : i == 47 ? 0 : 39) << i;
}

TEST_P(PrintedLaunch, ReductionsCoverPartBlocks) {
  const std::vector<int> values = noise(53 * 13);
  const kiln::View<const int, 2> in(values, 13, 53);
  std::tuple<std::int64_t, float, std::uint8_t> got;
  auto wanted = got;
  std::apply([&](auto&... results) { launch_on_shim<summarise>(GetParam(), Extent{53, 13}, results..., in); },
             got);
  std::apply(
      [&](auto&... results) { kiln::Device::reference().launch<summarise>(Extent{53, 13}, results..., in); },
      wanted);
  EXPECT_EQ(got, wanted);
}

TEST_P(PrintedLaunch, SerialKernelRunsXFastest) {
  std::vector<int> log(9);
  int items = 0;
  launch_on_shim<in_order>(GetParam(), Extent{2, 2, 2}, log, items);
  EXPECT_EQ(log, (std::vector{8, 0, 1, 10, 11, 100, 101, 110, 111}));
  EXPECT_EQ(items, 8);
}

}  // namespace
}  // namespace printed
