// What Kiln asks of the driver, and what it does when the driver fails. Needs the stand-in driver.
#include "device_support.hpp"
#include "kernels.hpp"
#include "stand_in/stand_in.hpp"

#include <optional>

namespace {

using kiln::Buffer;
using kiln::Device;
using stand_in::resources;
using stand_in::totals;
using testing::Each;

TEST(DriverTraffic, OverlapsAreStagedOnceAndOnlyWhatIsWritableComesBack) {
  std::vector values(1000, 1);
  const std::span all(values);
  const auto before = totals();
  Device::cuda().launch<add_each>(all.first(900), all.subspan(800, 150));
  EXPECT_EQ(totals().bytes_uploaded - before.bytes_uploaded, 950 * sizeof(int));
  EXPECT_EQ(totals().bytes_downloaded - before.bytes_downloaded, 150 * sizeof(int));
  EXPECT_EQ(std::ranges::count(values, 2), 150);
}

TEST(DriverTraffic, AnEmptyLaunchCopiesAndRunsNothing) {
  std::vector values(1000, 1);
  const auto before = totals();
  Device::cuda().launch<add>(kiln::Extent{0}, values, 1);
  EXPECT_EQ(totals().bytes_uploaded, before.bytes_uploaded);
  EXPECT_EQ(totals().kernels_run, before.kernels_run);
}

TEST(DriverTraffic, AStreamOfBuffersNeitherWaitsNorCopies) {
  Buffer<int> buffer(Device::cuda(), 10);
  kiln::Stream stream(Device::cuda());
  const auto before = totals();
  for (int amount = 1; amount <= 3; ++amount) stream.launch<add>(buffer, amount);
  EXPECT_EQ(totals().kernels_run, before.kernels_run);
  stream.wait();
  EXPECT_EQ(totals().kernels_run, before.kernels_run + 3);
  EXPECT_EQ(totals().bytes_uploaded, before.bytes_uploaded);
  EXPECT_THAT(on_host(buffer), Each(6));
}

TEST(DriverTraffic, AKernelIsLoadedOnceAndAPreparedOneUntilItIsDisposed) {
  std::vector values = {1};
  Device::cuda().launch<add>(values, 1);
  const auto before = resources();
  Device::cuda().launch<add>(values, 1);
  auto prepared = Device::cuda().prepare<add>();
  EXPECT_EQ(resources().modules, before.modules + 1 + std::ssize(kiln::info<add>().code->cuda_variants));
  prepared.dispose_async().get();
  EXPECT_TRUE(resources() == before);
}

TEST(DriverTraffic, CreateEnhancedPrefersTheCacheThatAKernelUses) {
  const auto dynamic = cuda_kernel("reverse", R"(
    extern __shared__ int tile[];
    extern "C" __global__ void reverse(int* x) {
      tile[threadIdx.x] = x[threadIdx.x];
      __syncthreads();
      x[threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x];
    })");
  const std::pair<kiln::KernelRegistrationInfo, CUfunc_cache> cases[] = {
      {divide_kernel, CU_FUNC_CACHE_PREFER_L1},
      {hoarding_kernel, CU_FUNC_CACHE_PREFER_SHARED},
      {dynamic, CU_FUNC_CACHE_PREFER_SHARED}};
  for (const auto& [info, preference] : cases) {
    const auto compiled = kiln::cuda::compile(info, "sm_90");
    for (const auto image : {compiled->binary(), std::as_bytes(std::span(compiled->ptx))}) {
      const auto loaded = kiln::cuda::create_enhanced(Device::cuda(), info.name, info.name, image);
      EXPECT_EQ(stand_in::cache_preference(loaded->function_handle), preference) << info.name;
    }
  }
}

TEST(Fault, InAnyStepOfALaunchIsNamedAndLeaksNothing) {
  std::vector values(100, 0);
  for (const char* function :
       {"cuCtxPushCurrent", "cuModuleLoadDataEx", "cuModuleGetFunction", "cuFuncGetAttribute",
        "cuFuncSetAttribute", "cuMemAllocFromPoolAsync", "cuMemcpyHtoDAsync", "cuLaunchKernel",
        "cuMemcpyDtoHAsync", "cuStreamSynchronize", "cuStreamCreate", "cuMemsetD8Async"}) {
    SCOPED_TRACE(function);
    const auto use_everything = [&] {
      Device::cuda().prepare<add>().launch(values, 1);
      Buffer<int> buffer(Device::cuda(), 100);
      kiln::Stream(Device::cuda()).launch<add>(buffer, 1);
    };
    use_everything();
    const auto before = resources();
    stand_in::fail_next(function, CUDA_ERROR_INVALID_VALUE);
    EXPECT_THAT(use_everything, fails_with("CUDA_ERROR_INVALID_VALUE"));
    EXPECT_TRUE(resources() == before);
    CUcontext current = nullptr;
    EXPECT_CUDA(cuCtxGetCurrent(&current));
    EXPECT_EQ(current, nullptr);
  }
}

TEST(Fault, PtxThatIsNewerThanTheDriver) {
  const Device device = Device::cuda();
  const auto compiled = kiln::cuda::compile(divide_kernel, "compute_90");
  stand_in::fail_next("cuModuleLoadDataEx", CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
  EXPECT_THAT([&] { kiln::cuda::create_enhanced(device, "mine", "divide", compiled->ptx); },
              fails_with("driver supports CUDA", "driver is older than the compiler"));
}

TEST(Fault, OutOfDeviceMemory) {
  in_fresh_process([] {
    constexpr std::size_t count = 200'000;
    stand_in::settings().memory_bytes = count * sizeof(int) * 3 / 2;
    std::vector values(count, 1);
    std::optional<Buffer<int>> hog(std::in_place, Device::cuda(), count);
    EXPECT_THAT([] { Buffer<int>(Device::cuda(), count); },
                fails_with("out of memory", "800000 bytes on cuda:0"));
    EXPECT_THAT([&] { Device::cuda().launch<add>(values, 1); }, fails_with("out of memory"));
    EXPECT_THAT(values, Each(1));
    hog.reset();
    for (int round = 0; round < 2; ++round) Device::cuda().launch<add>(values, 1);
    EXPECT_THAT(values, Each(3));
    EXPECT_EQ(resources().allocations, 0);
  });
}

TEST(Fault, AStickyErrorEndsOneGpuAndNothingElse) {
  in_fresh_process([] {
    stand_in::settings().architectures = {90, 90};
    Buffer<int> buffer(Device::cuda(0), 10);
    kiln::Stream stream(Device::cuda(0));
    std::vector values(10, 0);
    stand_in::fault_next_kernel();
    stream.launch<add>(buffer, 1);
    const auto says_so = fails_with("CUDA_ERROR_ILLEGAL_ADDRESS", "new process");
    EXPECT_THAT([&] { stream.wait(); }, says_so);
    EXPECT_THAT([&] { Device::cuda(0).launch<add>(values, 1); }, says_so);
    EXPECT_THAT([&] { buffer.copy_to(values); }, says_so);
    EXPECT_THAT([] { Buffer<int>(Device::cuda(0), 1); }, says_so);
    Device::cuda(1).launch<add>(values, 1);
    stand_in::fail_next("cuPointerGetAttributes", CUDA_ERROR_ILLEGAL_ADDRESS);
    Device::cpu().launch<add>(values, 1);
    EXPECT_THAT(values, Each(2));
  });
}

TEST(Fault, StaticObjectsOutliveTheDriver) {
  in_fresh_process([] {
    static std::optional<Buffer<int>> buffer;
    static std::optional<kiln::Stream> stream;
    static std::optional<kiln::ManagedCompiledKernel> prepared;
    prepared = Device::cuda().prepare<add>();
    prepared->launch(buffer.emplace(Device::cuda(), 10), 1);
    EXPECT_THAT(on_host(*buffer), Each(1));
    stream.emplace(Device::cuda()).launch<add>(*buffer, 1);
  });
}

TEST(Fault, AForkedChildIsRefusedTheGpuAndKeepsTheCpu) {
  const Device gpu = Device::cuda();
  std::optional<Buffer<int>> buffer(std::in_place, gpu, 10);
  std::optional<kiln::Stream> stream(gpu);
  std::vector values(10, 0);
  const auto in_child = [&] {
    const auto says_so = fails_with("forked");
    EXPECT_THAT([&] { gpu.launch<add>(values, 1); }, says_so);
    EXPECT_THAT([&] { stream->launch<add>(*buffer, 1); }, says_so);
    EXPECT_THAT([&] { buffer->copy_to(values); }, says_so);
    EXPECT_THAT([] { Device::cuda(); }, says_so);
    EXPECT_THAT([&] { Device::cpu().launch<add>(*buffer, 1); }, fails_with("memory of cuda:0"));
    kiln::devices().front().launch<add>(values, 1);
    EXPECT_THAT(on_host(values), Each(1));
    buffer.reset();
    stream.reset();
  };
  in_forked_child(in_child);
  gpu.launch<add>(*buffer, 5);
  EXPECT_THAT(on_host(*buffer), Each(5));
}

}  // namespace
