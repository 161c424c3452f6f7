// Which source a launch runs on the stand-in driver, and that the choice does not show in the results.
#include "device_support.hpp"
#include "stand_in/stand_in.hpp"
#include "support.hpp"
#include "tuning_kernels.hpp"

#include <kiln/compiled_kernel.hpp>

#include <cmath>

namespace {

using kiln::Device;
using testing::HasSubstr;
using testing::Not;

std::string last_source() { return stand_in::totals().last_source; }

/// Large enough to give each of the stand-in's multiprocessors a block of any variant.
constexpr int many = 150'003;

std::vector<float> varied(std::size_t count) {
  std::vector<float> values(count);
  for (std::size_t index = 0; index < count; ++index)
    values[index] = std::sin(0.37F * index * index) * (1 + index % 1000);
  return values;
}

void with_tuning(const char* setting, const std::function<void()>& body) {
  in_fresh_process([&] {
    setenv("KILN_CUDA_TUNING", setting, 1);
    body();
  });
}

TEST(Tuning, EachLaunchGetsTheFirstVariantThatIsRightAndFillsTheGpu) {
  with_tuning("on", [] {
    std::vector<float> memory = varied(2 * many + 8);
    const auto run = [&](int from, int to, int count) {
      std::vector<float> expected = memory;
      Device::reference().launch<tuning::saxpy>(2, std::span(expected).subspan(from, count),
                                                std::span(expected).subspan(to, count));
      Device::cuda().launch<tuning::saxpy>(2, std::span(memory).subspan(from, count),
                                           std::span(memory).subspan(to, count));
      EXPECT_TRUE(memory == expected);
      return last_source().substr(0, last_source().find('\n'));
    };
    EXPECT_THAT(run(0, many + 1, many), HasSubstr("tuned: wide"));
    EXPECT_THAT(run(1, many + 1, many), HasSubstr("tuned: tiled"));
    EXPECT_THAT(run(0, 1000, 1000), HasSubstr("tuned: single"));
    EXPECT_THAT(run(0, 0, many), Not(HasSubstr("tuned")));
  });
}

TEST(Tuning, ARangeBasedLoopNeedsItsStructsAligned) {
  with_tuning("always", [] {
    std::vector<float> numbers(4 * 9 + 1);
    for (int index = 0; float& number : numbers) number = static_cast<float>(index++ % 7);
    for (const int first : {0, 1}) {
      const std::span charges(reinterpret_cast<const tuning::Charge*>(&numbers[first]), 9);
      std::vector<float> out(1001), expected(out.size());
      Device::reference().launch<tuning::potential>(charges, expected);
      Device::cuda().launch<tuning::potential>(charges, out);
      EXPECT_EQ(out, expected);
      EXPECT_EQ(last_source().find("tuned") != std::string::npos, first == 0);
    }
  });
}

TEST(Tuning, StructsOfTwelveBytesNeedNoAlignment) {
  with_tuning("always", [] {
    const std::vector<std::array<float, 3>> triples(5, {0, 1, 2});
    std::vector<float> out(1001);
    Device::cuda().launch<tuning::sum_of_triples>(triples, out);
    EXPECT_EQ(out, std::vector<float>(out.size(), 15));
    EXPECT_THAT(last_source(), HasSubstr("tuned: tiled"));
  });
}

TEST(Tuning, OneSettingTurnsItOff) {
  std::vector<int> values(many, 9);
  with_tuning("off", [&] {
    Device::cuda().launch<tuning::divide>(values, kiln::constant(3));
    EXPECT_THAT(last_source(), Not(HasSubstr("tuned")));
    EXPECT_EQ(values, std::vector(many, 3));
  });
  with_tuning("yes", [&] {
    EXPECT_THAT([&] { Device::cuda().launch<tuning::divide>(values, 3); },
                fails_with("KILN_CUDA_TUNING is 'yes'"));
  });
}

template <auto Kernel>
void expect_tiles_unless_they_spill(float (*of_sum)(double)) {
  with_tuning("on", [&] {
    const int n = 140;
    std::vector<float> a(n * n, 1), c(n * n);
    const auto tiled = Device::cuda().prepare<Kernel>(
        {.extra_flags = {"--ptxas-options=--override-directive-values", "--maxrregcount=24"}});
    tiled.launch(kiln::Extent{1024, 1024}, a, a, c, n);
    EXPECT_THAT(last_source(), Not(HasSubstr("tuned: tiled")));
    EXPECT_EQ(c, std::vector<float>(n * n, of_sum(n)));
    Device::cuda().launch<Kernel>(kiln::Extent{1024, 1024}, a, a, c, n);
    EXPECT_THAT(last_source(), HasSubstr("tuned: tiled"));
  });
}

TEST(Tuning, AVariantThatSpillsIsPassedOver) {
  expect_tiles_unless_they_spill<tuning::product>([](double sum) { return static_cast<float>(sum); });
  expect_tiles_unless_they_spill<tuning::sine_of_product>(
      [](double sum) { return static_cast<float>(std::sin(sum)); });
}

TEST(Tuning, AVariantGetsTheBlockThatKeepsMostThreadsResident) {
  with_tuning("always", [] {
    const int n = 70;
    std::vector<float> a(n * n, 1), c(n * n);
    // A multiprocessor then holds 36 warps: six blocks of six, but only four of eight.
    const auto capped = Device::cuda().prepare<tuning::sine_of_product>(
        {.extra_flags = {"--ptxas-options=--override-directive-values", "--maxrregcount=56"}});
    capped.launch(kiln::Extent{n, n}, a, a, c, n);
    EXPECT_THAT(last_source(), HasSubstr("tuned: tiled"));
    EXPECT_EQ(stand_in::totals().last_block_size, 192);
    EXPECT_EQ(c, std::vector<float>(n * n, static_cast<float>(std::sin(n))));
    Device::cuda().launch<tuning::saxpy>(2, a, c);
    EXPECT_EQ(stand_in::totals().last_block_size, 256);
  });
}

TEST(Tuning, ACollectingBlockStandsForSeveralPlainOnes) {
  const std::vector<std::uint8_t> image(8 * 4100, 200);
  const auto blocks_with = [&](const char* setting, int wanted) {
    with_tuning(setting, [&] {
      std::vector<unsigned> bins(256);
      Device::cuda().launch<tuning::bright_histogram>(kiln::View<const std::uint8_t, 2>(image, 8, 4100),
                                                      bins);
      EXPECT_EQ(bins[200], image.size());
      EXPECT_EQ(stand_in::totals().last_blocks, wanted);
    });
  };
  blocks_with("off", 129);
  blocks_with("always", 9);
}

TEST(Tuning, ASumHasTheSameBitsInEveryVariant) {
  with_tuning("always", [] {
    const auto plain = Device::cuda().prepare<tuning::sum>({.optimize = false});
    const std::vector<float> values = varied(many + 1);
    for (const int count : {1, 33, 255, 1025, 4099, many}) {
      std::array<float, 3> totals{};
      const auto aligned = std::span(values).first(count);
      std::vector<float> shifted(count + 1);
      std::ranges::copy(aligned, shifted.begin() + 1);
      plain.launch(aligned, totals[0]);
      EXPECT_THAT(last_source(), Not(HasSubstr("tuned")));
      Device::cuda().launch<tuning::sum>(aligned, totals[1]);
      EXPECT_THAT(last_source(), HasSubstr("tuned: wide"));
      Device::cuda().launch<tuning::sum>(std::span(shifted).subspan(1), totals[2]);
      EXPECT_THAT(last_source(), HasSubstr("tuned: single"));
      EXPECT_THAT(totals, testing::Each(totals[0])) << count;
    }
  });
}

TEST(Tuning, ASumIntoABufferDoesNotHoldUpItsStream) {
  const kiln::Buffer values(Device::cuda(), std::vector<float>(5000, 1));
  kiln::Buffer<float> total(Device::cuda(), 1);
  kiln::Stream stream(Device::cuda());
  const int before = stand_in::totals().kernels_run;
  stream.launch<tuning::sum>(values, total);
  EXPECT_EQ(stand_in::totals().kernels_run, before);
  stream.wait();
  EXPECT_EQ(on_host(total), std::vector{5000.0F});
}

TEST(Tuning, ConstantsAreCompiledInUpToALimit) {
  with_tuning("on", [] {
    for (int divisor = 1; divisor <= 18; ++divisor) {
      std::vector<int> values(3, 1000);
      if (divisor % 2 == 0) {
        Device::cuda().launch<tuning::divide>(values, kiln::constant(-divisor));
      } else {
        Device::cuda().launch("divide", values, kiln::constant(-1.0 * divisor));
      }
      EXPECT_EQ(values, std::vector(3, 1000 / -divisor));
      EXPECT_EQ(last_source().starts_with("#define KILN_CONSTANT_1 "), divisor <= 16) << divisor;
    }
  });
  std::vector<int> values(3, 12);
  Device::cpu().launch<tuning::divide>(values, kiln::constant(4));
  EXPECT_EQ(values, std::vector(3, 3));
}

TEST(Staging, LargeRangesAndCopiesGoThroughPinnedMemory) {
  const std::vector<float> x = varied(2'300'001);
  const auto expect_pinned = [&](const std::function<void(std::span<float>)>& move_to) {
    in_fresh_process([&] {
      std::vector<float> y(x.size());
      move_to(y);
      EXPECT_TRUE(y == x);
      EXPECT_GT(stand_in::totals().bytes_pinned, 0U);
    });
  };
  expect_pinned([&](std::span<float> y) { Device::cuda().launch<tuning::saxpy>(1, x, y); });
  expect_pinned([&](std::span<float> y) { kiln::copy(kiln::Buffer(Device::cuda(), x), y); });
}

}  // namespace
