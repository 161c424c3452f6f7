// What a reader, and NVRTC, make of the printed source.
#include "../../common/text.hpp"
#include "kernels.hpp"

#include <kiln/cuda.hpp>
#include <kiln/kiln.hpp>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <iomanip>
#include <sstream>

namespace printed {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

template <auto Kernel>
std::string cuda() {
  return std::string(kiln::info<Kernel>().cuda_source);
}

template <auto Kernel>
std::string metal() {
  return std::string(kiln::info<Kernel>().metal_source);
}

TEST(PrintedText, KeepsNamesAndFoldsExpressions) {
  EXPECT_THAT(cuda<saxpy>(), HasSubstr("y[i] = fmaf(a, x[i], y[i]);"));
  EXPECT_THAT(metal<saxpy>(), HasSubstr("y[i] = metal::precise::fma(a, x[i], y[i]);"));
}

TEST(PrintedText, NamesMembersAndElements) {
  EXPECT_THAT(cuda<weigh>(), HasSubstr("p[i].mass += extra.mass;"));
  EXPECT_THAT(cuda<weigh>(), HasSubstr("p[i].position[axis] = extra.position[axis];"));
  EXPECT_THAT(cuda<conjugate>(), HasSubstr("z[i].real -= 2.0f;"));
  EXPECT_THAT(cuda<transpose>(), HasSubstr("__shared__ int tile[8][9];"));
  EXPECT_THAT(cuda<sort_privately>(), HasSubstr("int grid[5][9];"));
  EXPECT_THAT(cuda<look_up>(), HasSubstr("short sparse_[40] = {-1, 2, -3, 0,"));
  EXPECT_THAT(cuda<tally>(), HasSubstr("atomicMin(&out["));
}

TEST(PrintedText, LoopsLookAsTheUserWroteThem) {
  EXPECT_THAT(cuda<row_sums>(), HasSubstr("for (int k = 0; k < width; ++k) {"));
  EXPECT_THAT(cuda<row_sums>(), HasSubstr("total += 100 / t;"));
}

TEST(PrintedText, PointsBackToTheUsersLine) {
  const std::string source = cuda<saxpy>();
  std::istringstream directive(source.substr(source.find("#line ") + 6));
  int number = 0;
  std::string path;
  directive >> number >> std::quoted(path);
  std::ifstream file(path);
  std::string line;
  while (number-- > 0) std::getline(file, line);
  EXPECT_THAT(line, HasSubstr("y[i] += a * x[i];"));
}

TEST(PrintedText, MasksOnlyWhereAnItemMayMissABarrier) {
  EXPECT_THAT(cuda<transpose>(), Not(HasSubstr("next")));
  EXPECT_EQ(occurrences(cuda<transpose>(), "__syncthreads"), 1);
  EXPECT_THAT(cuda<drop_out>(), HasSubstr("while (__syncthreads_or(next == 1))"));
}

TEST(PrintedText, EntryTakesSlotsThenLaunchThenLengths) {
  EXPECT_THAT(
      cuda<saxpy>(),
      ContainsRegex(
          R"(extern "C" __global__ void kiln_kernel_printed_saxpy\(float\* y, const float\* x, float a,)"
          R"(\s+long long items_x,\s+long long origin_x,\s+long long first_block_x,\s+unsigned long long y_size\))"));
}

TEST(PrintedText, MetalHasAddressSpacesAndExactMath) {
  EXPECT_THAT(metal<saxpy>(), HasSubstr("const device float* x [[buffer(2)]]"));
  EXPECT_THAT(metal<transpose>(), HasSubstr("threadgroup int (&tile)[8][9]"));
  EXPECT_THAT(metal<sort_privately>(), HasSubstr("thread int* "));
  EXPECT_THAT(metal<saxpy>(),
              HasSubstr("#pragma METAL fp math_mode(safe)\n#pragma METAL fp contract(off)\n"));
}

TEST(PrintedText, IsPlainAsciiWithNoGotoOrHeader) {
  ASSERT_FALSE(kiln::registry().empty());
  for (const kiln::KernelRegistrationInfo& info : kiln::registry()) {
    const std::string both = std::string(info.cuda_source).append(info.metal_source);
    EXPECT_TRUE(std::ranges::all_of(both, [](char c) { return c == '\n' || (c >= ' ' && c <= '~'); }))
        << both;
    EXPECT_THAT(both, Not(HasSubstr("goto")));
    EXPECT_THAT(std::string(info.cuda_source), Not(HasSubstr("#include")));
    EXPECT_THAT(std::string(info.metal_source), Not(HasSubstr("long long")));
  }
}

class RealNvrtc : public testing::Test {
  void SetUp() override {
    if (!kiln::cuda::nvrtc_available()) GTEST_SKIP() << kiln::cuda::why_no_nvrtc();
  }
};

TEST_F(RealNvrtc, CompilesEveryKernelWithoutAWarning) {
  for (const kiln::KernelRegistrationInfo& info : kiln::registry()) {
    const auto compiled = kiln::cuda::compile(info, "sm_75");
    EXPECT_FALSE(compiled->binary().empty()) << info.name;
    EXPECT_THAT(compiled->compilation_log, Not(HasSubstr("warning"))) << info.name;
  }
}

TEST_F(RealNvrtc, FusesOnlyWhatTheSourceDoes) {
  EXPECT_EQ(occurrences(kiln::cuda::compile(kiln::info<saxpy>(), "sm_75")->ptx, "fma.rn.f32"), 1);
  EXPECT_EQ(occurrences(kiln::cuda::compile(kiln::info<multiply_then_add>(), "sm_75")->ptx, "fma."), 0);
}

TEST_F(RealNvrtc, ReadsAnotherTypeInOneAccess) {
  EXPECT_THAT(kiln::cuda::compile(kiln::info<pun>(), "sm_75")->ptx, ContainsRegex(R"(ld\.global\.[bu]64)"));
}

}  // namespace
}  // namespace printed
