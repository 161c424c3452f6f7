// What the real NVRTC and ptxas make of the tuned variants.
#include "../common/text.hpp"
#include "support.hpp"
#include "tuning_kernels.hpp"

#include <kiln/cuda.hpp>

namespace {

using testing::HasSubstr;

constexpr std::string_view ptx_label = "\n$L";

template <auto Kernel>
std::string_view source_of(std::string_view variant) {
  const kiln::KernelRegistrationInfo& info = kiln::info<Kernel>();
  for (const auto& one : info.code->cuda_variants)
    if (one.name == variant) return one.source;
  EXPECT_EQ(variant, "plain");
  return info.cuda_source;
}

std::string ptx_of(std::string_view entry_point, const std::string& source) {
  const auto kernel = kiln::cuda::compile(cuda_kernel(entry_point, source), "sm_90");
  EXPECT_THAT(kernel->compilation_log, HasSubstr(" 0 bytes stack frame, 0 bytes spill stores"));
  return kernel->ptx;
}

template <auto Kernel>
std::string ptx_of(std::string_view variant, const std::string& macros = "") {
  return ptx_of(kiln::info<Kernel>().cuda_entry_point, macros + std::string(source_of<Kernel>(variant)));
}

int wide(std::string_view ptx, const std::string& access) {
  return occurrences(ptx, access + ".v2.u64") + occurrences(ptx, access + ".v4.f32") +
         occurrences(ptx, access + ".v4.u32");
}

double loads_for_each(const std::string& ptx, std::string_view instruction) {
  const std::string block = block_richest_in(ptx, instruction, ptx_label);
  return 1.0 * occurrences(block, "ld.global") / occurrences(block, instruction);
}

TEST(TunedCode, MathIsLeftToTheGpusLibrary) {
  EXPECT_THAT(std::string(source_of<tuning::sine_of_constant>("single")), HasSubstr("sinf(1.7f)"));
}

TEST(TunedCode, StreamsUseSixteenByteAndReadOnlyAccesses) {
  const std::string saxpy = ptx_of<tuning::saxpy>("wide");
  EXPECT_EQ(wide(saxpy, "ld.global.nc"), 1);
  EXPECT_EQ(wide(saxpy, "ld.global"), 1);
  EXPECT_EQ(wide(saxpy, "st.global"), 1);
  EXPECT_EQ(occurrences(ptx_of<tuning::saxpy>("plain"), ".nc."), 0);
}

TEST(TunedCode, SixteenPixelsTakeThreeLoadsAndOneStore) {
  const std::string grey = ptx_of<tuning::grey>("wide");
  EXPECT_EQ(wide(grey, "ld.global.nc"), 3);
  EXPECT_EQ(wide(grey, "st.global"), 1);
}

TEST(TunedCode, ARangeBasedLoopLoadsEachStructAtOnce) {
  EXPECT_EQ(wide(ptx_of<tuning::potential>("plain"), "ld.global"), 0);
  EXPECT_GT(wide(ptx_of<tuning::potential>("tiled"), "ld.global.nc"), 0);
}

TEST(TunedCode, ATileOfAProductHasAQuarterOfTheLoads) {
  EXPECT_EQ(loads_for_each(ptx_of<tuning::product>("plain"), "fma.rn"), 2);
  EXPECT_EQ(loads_for_each(ptx_of<tuning::product>("tiled"), "fma.rn"), 0.5);
}

TEST(TunedCode, AWindowOfConstantSizeSharesItsRowsAndHasNoClampsAlongThem) {
  const std::string blur = ptx_of<tuning::box_blur>("tiled", "#define KILN_CONSTANT_2 2\n");
  EXPECT_LE(loads_for_each(blur, "add.rn.f32"), 0.41);
  EXPECT_LE(occurrences(block_richest_in(blur, "add.rn.f32", ptx_label), "max."), 8);
}

TEST(TunedCode, AConstantDivisorFolds) {
  EXPECT_GT(occurrences(ptx_of<tuning::divide>("wide"), "div.s32"), 0);
  EXPECT_EQ(occurrences(ptx_of<tuning::divide>("wide", "#define KILN_CONSTANT_1 7\n"), "div."), 0);
}

TEST(TunedCode, ViewsAreIndexedInThirtyTwoBits) {
  const std::string view = ptx_of<tuning::double_view>("tiled");
  EXPECT_GT(occurrences(view, "st.global"), 0);
  EXPECT_EQ(occurrences(block_richest_in(view, "st.global", ptx_label), "mul.lo.s64"), 0);
  EXPECT_GT(occurrences(ptx_of<tuning::double_view>("plain"), "mul.lo.s64"), 0);
}

TEST(TunedCode, AtomicsMeetWithinTheBlock) {
  const std::string histogram = ptx_of<tuning::histogram>("wide");
  EXPECT_GE(occurrences(histogram, "atom.shared"), 16);
  EXPECT_EQ(occurrences(block_richest_in(histogram, "atom.shared", ptx_label), "atom.global"), 0);
  const std::string sum = ptx_of<tuning::sum_by_atomic>("wide");
  EXPECT_GE(occurrences(sum, "shfl.sync.down"), 2);
  EXPECT_GT(wide(sum, "ld.global.nc"), 0);
  EXPECT_EQ(occurrences(block_richest_in(sum, "ld.global.nc.v", ptx_label), "atom."), 0);
}

}  // namespace
