#include <kiln/cuda.hpp>

#include "support.hpp"

#include <set>

namespace {

using namespace kiln::cuda;
using testing::HasSubstr;
using testing::Not;

auto compile_uncached(const kiln::KernelRegistrationInfo& info, std::string_view architecture,
                      const CompilationOptions& options = {}) {
  return KernelCache("", 0).compile(info, architecture, options);
}

TEST(Compile, FillsEveryFieldThatNeedsNoDevice) {
  ASSERT_EQ(why_no_nvrtc(), "");
  const auto before = std::chrono::system_clock::now();
  const auto kernel = compile_uncached(hoarding_kernel, "sm_90");
  EXPECT_EQ(kernel->name, "hoard");
  EXPECT_EQ(kernel->entry_point, "hoard");
  EXPECT_EQ(kernel->architecture, "sm_90");
  EXPECT_EQ(kernel->compute_capability, (kiln::ComputeCapability{9, 0}));
  EXPECT_THAT(kernel->ptx, HasSubstr(".target sm_90"));
  EXPECT_FALSE(kernel->cubin.empty());
  EXPECT_EQ(kernel->binary().data(), kernel->cubin.data());
  EXPECT_THAT(kernel->compilation_log,
              HasSubstr("Used " + std::to_string(kernel->attributes.registers) + " registers"));
  EXPECT_GT(kernel->compilation_time.count(), 0);
  EXPECT_GE(kernel->compiled_at, before + kernel->compilation_time / 2);
  EXPECT_NE(kernel->source_hash, compile_uncached(divide_kernel, "sm_90")->source_hash);
  EXPECT_FALSE(kernel->loaded_from_cache);
  EXPECT_FALSE(kernel->target_device);
  EXPECT_EQ(kernel->function_handle, nullptr);
}

TEST(Compile, ReadsWhatAKernelUses) {
  for (const char* architecture : {"sm_75", "sm_90", "sm_120"}) {
    SCOPED_TRACE(architecture);
    const auto kernel = compile_uncached(hoarding_kernel, architecture);
    EXPECT_EQ(kernel->attributes.shared_bytes, 400);
    EXPECT_EQ(kernel->attributes.constant_bytes, 28);
    EXPECT_EQ(kernel->attributes.local_bytes, 2000);
    EXPECT_EQ(kernel->required_shared_memory, 400);
    EXPECT_EQ(kernel->max_threads_per_block, 96);
  }
}

TEST(Compile, GivesPtxForANewerArchitecture) {
  for (const char* architecture : {"sm_990", "compute_90"}) {
    const auto kernel = compile_uncached(divide_kernel, architecture);
    EXPECT_EQ(kernel->architecture, architecture);
    EXPECT_TRUE(kernel->cubin.empty());
    EXPECT_THAT(kernel->ptx, HasSubstr(".entry divide"));
    EXPECT_EQ(kernel->binary().size(), kernel->ptx.size());
  }
}

TEST(Compile, FusesNothingByItself) {
  const auto info =
      cuda_kernel("mad", R"(extern "C" __global__ void mad(float* x) { x[0] = x[1] * x[2] + x[3]; })");
  EXPECT_THAT(compile_uncached(info, "sm_90")->ptx,
              testing::AllOf(HasSubstr("mul.rn.f32"), Not(HasSubstr("fma"))));
}

TEST(Compile, EveryOptionReachesNvrtcAndTheKey) {
  const auto greedy = cuda_kernel("greedy", R"(
    extern "C" __global__ void greedy(float* x, int n) {
      float own[100];
      #pragma unroll
      for (int i = 0; i < 100; ++i) own[i] = x[i];
      #pragma unroll 1
      while (n-- > 0) {
        #pragma unroll
        for (int i = 0; i < 100; ++i) own[i] += own[(i + 7) % 100];
      }
      #pragma unroll
      for (int i = 0; i < 100; ++i) x[i] = own[i];
    })");
  const auto roomy = compile_uncached(greedy, "sm_90");
  const auto tight = compile_uncached(greedy, "sm_90", {.max_registers = 32});
  EXPECT_GT(roomy->attributes.registers, 100);
  EXPECT_LE(roomy->max_threads_per_block, 512);
  EXPECT_LE(tight->attributes.registers, 32);
  EXPECT_EQ(tight->max_threads_per_block, 1024);

  KernelCache cache("", SIZE_MAX);
  const auto with = [&](const CompilationOptions& options) {
    return cache.compile(divide_kernel, "sm_90", options);
  };
  EXPECT_GT(with({.optimize = false})->cubin.size(), with({})->cubin.size());
  EXPECT_THAT(with({.debug_info = true})->ptx, HasSubstr(".loc"));
  EXPECT_THAT(with({.optimize = false, .debug_info = true})->ptx, HasSubstr(".debug_info"));
  EXPECT_THAT(with({.line_info = true})->ptx, HasSubstr(".loc"));
  EXPECT_THAT(with({})->ptx, testing::AllOf(HasSubstr("div.rn"), Not(HasSubstr(".loc"))));
  EXPECT_THAT(with({.fast_math = true})->ptx, HasSubstr("div.approx"));
  EXPECT_THAT(with({.extra_flags = {"--ftz=true"}})->ptx, HasSubstr("div.rn.ftz"));
  with({.max_registers = 64});
  with({.extra_flags = {"-DA", "-DB"}});
  with({.extra_flags = {"-DB", "-DA"}});
  std::set<std::uint64_t> hashes;
  for (const CachedKernel& entry : cache.entries()) hashes.insert(entry.options_hash);
  EXPECT_EQ(hashes.size(), 10);
}

TEST(Compile, AFailureCarriesTheLog) {
  const auto broken = cuda_kernel("broken", R"(extern "C" __global__ void broken() { no_such_function(); })");
  EXPECT_THAT([&] { compile_uncached(broken, "sm_90"); }, fails_with("'broken'", "no_such_function"));
  EXPECT_THAT([] { compile_uncached(divide_kernel, "sm_90", {.extra_flags = {"--no-such-flag"}}); },
              fails_with("--no-such-flag"));
}

TEST(Compile, RefusesBadRequests) {
  EXPECT_THAT([] { compile_uncached(divide_kernel, "sm_30"); }, fails_with("sm_30 is too old"));
  EXPECT_THAT([] { compile_uncached(divide_kernel, "90"); }, fails_with("'90' is no CUDA architecture"));
  EXPECT_THAT([] { compile_uncached(divide_kernel, "sm_90", {.max_registers = -1}); },
              fails_with("max_registers"));
  EXPECT_THAT([] { compile_uncached(cuda_kernel("host_only", ""), "sm_90"); },
              fails_with("'host_only'", "back end"));
  EXPECT_THAT([] { compile_uncached(cuda_kernel("other", divide_kernel.cuda_source), "sm_90"); },
              fails_with("no entry point named 'other'"));
}

}  // namespace
