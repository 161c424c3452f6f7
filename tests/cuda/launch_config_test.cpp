#include <kiln/cuda.hpp>

#include "support.hpp"

namespace {

using namespace kiln::cuda;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;

constexpr std::size_t kibibyte = 1024;
constexpr const char* architectures[] = {"sm_75", "sm_80",  "sm_86",  "sm_87",  "sm_88",  "sm_89",
                                         "sm_90", "sm_100", "sm_103", "sm_110", "sm_120", "sm_121"};

CompiledKernel kernel_using(const kiln::KernelAttributes& attributes, int max_threads = 1024) {
  CompiledKernel kernel;
  kernel.name = "example";
  kernel.attributes = attributes;
  kernel.required_shared_memory = attributes.shared_bytes;
  kernel.max_threads_per_block = max_threads;
  return kernel;
}

const CompiledKernel light = kernel_using({.registers = 16});

TEST(DeviceLimits, AreThoseOfTheArchitecture) {
  const auto summary = [](const char* architecture) {
    const auto limits = DeviceLimits::of(architecture);
    return std::tuple(limits.max_threads_per_multiprocessor, limits.max_blocks_per_multiprocessor,
                      limits.shared_memory_per_multiprocessor, limits.shared_memory_per_block_optin);
  };
  EXPECT_EQ(summary("sm_75"), std::tuple(1024, 16, 64 * kibibyte, 64 * kibibyte));
  EXPECT_EQ(summary("sm_80"), std::tuple(2048, 32, 164 * kibibyte, 163 * kibibyte));
  EXPECT_EQ(summary("sm_89"), std::tuple(1536, 24, 100 * kibibyte, 99 * kibibyte));
  EXPECT_EQ(summary("sm_90a"), std::tuple(2048, 32, 228 * kibibyte, 227 * kibibyte));
  EXPECT_EQ(summary("sm_121"), std::tuple(1536, 24, 100 * kibibyte, 99 * kibibyte));
}

TEST(DeviceLimits, RefuseWhatIsUnknown) {
  EXPECT_THAT([] { DeviceLimits::of("sm_70"); }, fails_with("sm_70", "sm_75"));
  EXPECT_THAT([] { DeviceLimits::of("hopper"); }, fails_with("'hopper' is no CUDA architecture"));
  EXPECT_THAT([] { DeviceLimits::of(kiln::Device::cpu()); }, fails_with("no CUDA device"));
}

TEST(OptimalLaunchConfig, IsValidAndCoversTheElementsWithNoBlockToSpare) {
  for (const char* architecture : architectures) {
    const auto limits = DeviceLimits::of(architecture);
    for (const auto& kernel :
         {light, kernel_using({.registers = 255}, 256), kernel_using({32, 48 * kibibyte})}) {
      for (const std::int64_t elements : {1L, 33L, 1000L, 1L << 33}) {
        SCOPED_TRACE(testing::Message() << architecture << ", " << elements << " elements");
        const LaunchConfig config = optimal_launch_config(kernel, elements, limits);
        EXPECT_EQ(validate_launch_config(config, limits, kernel).reason, "");
        EXPECT_EQ(config.block.x % 32, 0);
        EXPECT_GE(config.grid.x * config.block.x, elements);
        EXPECT_LT((config.grid.x - 1) * config.block.x, elements);
      }
    }
  }
}

TEST(OptimalLaunchConfig, FollowsOccupancy) {
  const auto block = [](const CompiledKernel& kernel, const char* architecture) {
    return optimal_launch_config(kernel, 1 << 24, DeviceLimits::of(architecture)).block.x;
  };
  EXPECT_EQ(block(light, "sm_90"), 256);
  // Only four such blocks fit, or two, so they must be large to fill the multiprocessor.
  EXPECT_EQ(block(kernel_using({16, 48 * kibibyte}), "sm_90"), 512);
  EXPECT_EQ(block(kernel_using({16, 48 * kibibyte}), "sm_86"), 768);
  // The registers hold twelve warps, which blocks of eight would not use up.
  EXPECT_EQ(block(kernel_using({.registers = 168}, 384), "sm_90"), 192);
  EXPECT_EQ(block(kernel_using({.registers = 16}, 96), "sm_90"), 64);
}

TEST(OptimalLaunchConfig, SpreadsASmallLaunchOverTheMultiprocessors) {
  DeviceLimits limits = DeviceLimits::of("sm_90");
  limits.multiprocessors = 100;
  EXPECT_EQ(optimal_launch_config(light, 6400, limits).grid.x, 100);
}

TEST(OptimalLaunchConfig, WorksForAnArchitectureNewerThanTheCalculator) {
  DeviceLimits limits = DeviceLimits::of("sm_90");
  limits.compute_capability = {19, 0};
  limits.shared_memory_per_multiprocessor = 512 * kibibyte;
  EXPECT_EQ(optimal_launch_config(light, 1 << 20, limits).block.x, 256);
}

TEST(OptimalLaunchConfig, HandlesTheExtremes) {
  const auto limits = DeviceLimits::of("sm_75");
  EXPECT_TRUE(validate_launch_config(optimal_launch_config(light, 0, limits), limits));
  EXPECT_THAT([&] { optimal_launch_config(light, -1, limits); }, fails_with("-1 elements"));
  EXPECT_THAT([&] { optimal_launch_config(light, INT64_MAX, limits); }, fails_with("grid.x"));
  EXPECT_THAT([&] { optimal_launch_config(kernel_using({16, 65 * kibibyte}), 1, limits); },
              fails_with("no block of 'example' fits sm_75"));
}

TEST(RecommendedSharedMemory, IsEachResidentBlocksShare) {
  const auto hopper = DeviceLimits::of("sm_90");
  EXPECT_EQ(recommended_shared_memory(light, hopper, 256), 228 * kibibyte / 8 - kibibyte);
  EXPECT_EQ(recommended_shared_memory(kernel_using({16, 4096}), hopper, 1024),
            228 * kibibyte / 2 - kibibyte - 4096);
  EXPECT_EQ(recommended_shared_memory(kernel_using({.registers = 64}), hopper, 1024), 227 * kibibyte);
  EXPECT_EQ(recommended_shared_memory(light, DeviceLimits::of("sm_75"), 128), 8 * kibibyte);
  EXPECT_THAT([&] { recommended_shared_memory(light, hopper, 0); }, fails_with("block.x"));
  EXPECT_THAT([&] { recommended_shared_memory(kernel_using({.registers = 128}), hopper, 1024); },
              fails_with("registers"));
}

TEST(ValidateLaunchConfig, NamesTheLimitThatIsBroken) {
  const auto limits = DeviceLimits::of("sm_86");
  const auto reason = [&](const LaunchConfig& config) {
    return validate_launch_config(config, limits).reason;
  };
  EXPECT_TRUE(validate_launch_config({{2'147'483'647, 65'535, 65'535}, {4, 4, 64}, 99 * kibibyte}, limits));
  EXPECT_FALSE(validate_launch_config({{0}, {32}}, limits));
  EXPECT_THAT(reason({{1L << 31}, {32}}), HasSubstr("grid.x"));
  EXPECT_THAT(reason({{1, 65'536}, {32}}), HasSubstr("grid.y"));
  EXPECT_THAT(reason({{1}, {1, 1, 65}}), HasSubstr("block.z"));
  EXPECT_THAT(reason({{1}, {33, 32}}), HasSubstr("1024 threads per block"));
  EXPECT_THAT(reason({{1}, {32}, 99 * kibibyte + 1}), HasSubstr("shared memory"));
  EXPECT_THAT(validate_launch_config({{1}, {256}}, limits, kernel_using({}, 128)).reason,
              HasSubstr("the kernel allows 128"));
  EXPECT_THAT(validate_launch_config({{1}, {32}, SIZE_MAX}, limits, kernel_using({16, 8})).reason,
              HasSubstr("own 8"));
}

TEST(PerformanceHints, DependOnTheArchitecture) {
  const auto hopper = performance_hints(DeviceLimits::of("sm_90"));
  const auto ampere = performance_hints(DeviceLimits::of("sm_86"));
  EXPECT_THAT(hopper, Contains(HasSubstr("227 KiB")));
  EXPECT_THAT(hopper, Not(Contains(HasSubstr("double"))));
  EXPECT_THAT(hopper, Not(Contains(HasSubstr("reach only"))));
  EXPECT_THAT(ampere, Contains(HasSubstr("double")));
  EXPECT_THAT(ampere, Contains(HasSubstr("1024 threads reach only 66%")));
  EXPECT_THAT([] { performance_hints({}); }, fails_with("DeviceLimits::of"));
}

TEST(PerformanceHints, DependOnTheKernel) {
  const auto limits = DeviceLimits::of("sm_90");
  EXPECT_EQ(performance_hints(limits, light), performance_hints(limits));
  EXPECT_THAT(performance_hints(limits, kernel_using({.registers = 128})).back(),
              HasSubstr("128 registers for each thread, which hold occupancy to 25%"));
  EXPECT_THAT(performance_hints(limits, kernel_using({16, 48 * kibibyte}, 256)).back(),
              HasSubstr("shared memory for each block, which hold occupancy to 50%"));
  EXPECT_THAT(performance_hints(limits, kernel_using({.local_bytes = 64})).back(), HasSubstr("local memory"));
}

}  // namespace
