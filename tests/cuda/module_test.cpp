// Runs on the stand-in driver, and in the GPU bundle on a real one.
#include "device_support.hpp"
#include "kernels.hpp"

#include <array>

namespace {

using namespace kiln::cuda;
using kiln::Device;
using testing::Each;

DeviceLimits limits() { return DeviceLimits::of(Device::cuda()); }

TEST(GpuLimits, AgreeWithTheTableForTheArchitecture) {
  std::cout << "device: " << Device::cuda().name() << '\n';
  DeviceLimits published = DeviceLimits::of(limits().architecture);
  published.multiprocessors = limits().multiprocessors;
  EXPECT_GT(published.multiprocessors, 0);
  EXPECT_TRUE(limits() == published);
}

TEST(PreparedOnGpu, IsLoadedWithTheOptionsGiven) {
  const auto prepared = Device::cuda().prepare<add>({.line_info = true});
  const auto kernel = prepared.kernel();
  EXPECT_EQ(kernel->target_device, Device::cuda());
  EXPECT_EQ(kernel->architecture, limits().architecture);
  EXPECT_EQ(kernel->entry_point, kiln::info<add>().cuda_entry_point);
  EXPECT_NE(kernel->module_handle, nullptr);
  EXPECT_NE(kernel->function_handle, nullptr);
  EXPECT_THAT(kernel->ptx, testing::HasSubstr(".loc"));
  EXPECT_EQ(prepared.compilation_time(), kernel->compiled_at);
  std::vector values(100, 1);
  prepared.launch(values, 2);
  EXPECT_THAT(values, Each(3));
}

TEST(CreateEnhanced, TheDriverAgreesWithWhatCompilingReported) {
  const auto compiled = compile(hoarding_kernel, limits().architecture);
  const auto loaded = create_enhanced(Device::cuda(), "mine", "hoard", compiled->binary());
  EXPECT_EQ(loaded->name, "mine");
  EXPECT_EQ(loaded->target_device, Device::cuda());
  EXPECT_EQ(loaded->attributes.registers, compiled->attributes.registers);
  EXPECT_EQ(loaded->attributes.local_bytes, compiled->attributes.local_bytes);
  EXPECT_EQ(loaded->attributes.constant_bytes, compiled->attributes.constant_bytes);
  EXPECT_EQ(loaded->required_shared_memory, compiled->required_shared_memory);
  EXPECT_EQ(loaded->max_threads_per_block, compiled->max_threads_per_block);
}

TEST(CreateEnhanced, PtxAndCubinRunInTheOptimalConfigurationWithAllSharedMemory) {
  const OwnCuda own;
  const auto compiled = compile(divide_kernel, limits().architecture);
  for (const auto& kernel : {create_enhanced(Device::cuda(), "from ptx", "divide", compiled->ptx),
                             create_enhanced(Device::cuda(), "from cubin", "divide", compiled->cubin)}) {
    int count = 10'001;
    float divisor = 4;
    kiln::Buffer buffer(Device::cuda(), std::vector(count, 10.0F));
    float* values = buffer.span().data();
    std::array<void*, 4> arguments = {static_cast<void*>(&values), &divisor, &count, nullptr};
    const LaunchConfig config = optimal_launch_config(*kernel, count, limits());
    ASSERT_CUDA(cuLaunchKernel(kernel->function_handle, config.grid.x, 1, 1, config.block.x, 1, 1,
                               limits().shared_memory_per_block_optin, nullptr, arguments.data(), nullptr));
    EXPECT_THAT(on_host(buffer), Each(2.5F)) << kernel->name;
  }
}

TEST(CreateEnhanced, RefusesWhatItCannotLoad) {
  const auto compiled = compile(divide_kernel, limits().architecture);
  const auto loading = [](const auto& image, const char* entry = "divide",
                          const CompilationOptions& options = {}) {
    return [=] { create_enhanced(Device::cuda(), "mine", entry, image, options); };
  };
  EXPECT_THAT(loading(""), fails_with("neither PTX nor a cubin"));
  EXPECT_THAT(loading(".version nonsense"), fails_with("'mine'", "CUDA_ERROR_"));
  for (const std::size_t size : {std::size_t{8}, compiled->cubin.size() / 2, compiled->cubin.size() - 1})
    EXPECT_THAT(loading(compiled->binary().first(size)), fails_with("truncated"));
  EXPECT_THAT(loading(compiled->binary(), "absent"), fails_with("no entry point named 'absent'"));
  EXPECT_THAT(loading(compiled->binary(), "divide", {.fast_math = true}), fails_with("fast_math"));
  const auto foreign = compile(divide_kernel, limits().architecture == "sm_75" ? "sm_90" : "sm_75");
  EXPECT_THAT(loading(foreign->binary()), fails_with("CUDA_ERROR_NO_BINARY_FOR_GPU"));
  EXPECT_THAT([&] { create_enhanced(Device::cpu(), "mine", "divide", compiled->ptx); },
              fails_with("no CUDA device"));
}

}  // namespace
