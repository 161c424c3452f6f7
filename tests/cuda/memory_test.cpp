// Runs on the stand-in driver, and in the GPU bundle on a real one.
#include "device_support.hpp"
#include "kernels.hpp"

#include <array>

namespace {

using kiln::Buffer;
using kiln::Device;
using testing::Each;
using testing::ElementsAre;

TEST(GpuBuffer, StartsAsZerosEvenInReusedMemory) {
  for (int round = 0; round < 2; ++round) {
    Buffer<int> buffer(Device::cuda(), 1000);
    EXPECT_THAT(on_host(buffer), Each(0));
    buffer.fill(-7);
    EXPECT_THAT(on_host(buffer), Each(-7));
  }
}

TEST(GpuBuffer, FillsWithElementsOfAnySize) {
  using Triple = std::array<std::uint8_t, 3>;
  for (const std::size_t count : {1, 2, 1001}) {
    Buffer<Triple> buffer(Device::cuda(), count);
    buffer.fill({1, 2, 3});
    EXPECT_THAT(on_host(buffer), Each(Triple{1, 2, 3}));
  }
}

TEST(GpuBuffer, CopiesBetweenOverlappingParts) {
  Buffer buffer(Device::cuda(), std::vector{0, 1, 2, 3, 4, 5});
  kiln::copy(buffer.span().first(4), buffer.span().subspan(1, 4));
  EXPECT_THAT(on_host(buffer), ElementsAre(0, 0, 1, 2, 3, 5));
  kiln::copy(buffer.span().last(3), buffer.span().first(3));
  EXPECT_THAT(on_host(buffer), ElementsAre(2, 3, 5, 2, 3, 5));
}

TEST(GpuBuffer, IsRefusedByTheHost) {
  Buffer<int> buffer(Device::cuda(), 4);
  const auto names_the_cause = fails_with("'values' is in the memory of cuda:0");
  EXPECT_THAT([&] { Device::cpu().launch<add>(buffer, 1); }, names_the_cause);
  EXPECT_THAT([&] { Device::reference().launch<add>(buffer.span().last(1), 1); }, names_the_cause);
  EXPECT_THAT([&] { kiln::Stream(Device::cpu()).launch<add>(buffer, 1); }, names_the_cause);
  EXPECT_THAT([&] { Device::cpu().prepare<add>().launch(buffer, 1); }, names_the_cause);
  EXPECT_THAT([&] { kiln::KernelArguments(kiln::info<add>(), buffer, 1); }, names_the_cause);
  EXPECT_THAT([&] { Device::cuda().launch<double_on_cpu>(buffer); }, fails_with("no CUDA back end"));
  EXPECT_THAT(on_host(buffer), Each(0));
}

TEST(GpuBuffer, TooLargeForTheGpuIsAnError) {
  EXPECT_THAT([] { Buffer<char>(Device::cuda(), std::size_t{1} << 42); },
              fails_with("out of memory", "cuda:0"));
  EXPECT_THAT(on_host(Buffer<int>(Device::cuda(), 1)), ElementsAre(0));
}

TEST(GpuLaunch, MixesHostMemoryAndBuffersOfEitherDevice) {
  Buffer on_gpu(Device::cuda(), std::vector{1, 2, 3});
  Buffer on_cpu(Device::cpu(), std::vector{10, 20, 30});
  Device::cuda().launch<add_each>(on_gpu, on_cpu);
  Device::cuda().launch<add_each>(on_cpu.span().last(2), on_gpu.span().first(2));
  EXPECT_THAT(on_host(on_cpu), ElementsAre(11, 22, 33));
  EXPECT_THAT(on_host(on_gpu), ElementsAre(23, 35, 3));
}

TEST(GpuLaunch, KeepsAlignmentWhenRangesOfDifferentTypesOverlap) {
  std::array<double, 3> values = {};
  const std::span bytes = std::span(reinterpret_cast<std::uint8_t*>(values.data()), 12).subspan(3);
  bytes[0] = 9;
  Device::cuda().launch<widen>(bytes, std::span(values).last(2));
  EXPECT_THAT(std::span(values).last(2), Each(9.0));
}

TEST(GpuLaunch, IsSplitPastTheGridLimits) {
  for (const kiln::Extent extent :
       {kiln::Extent{17, 600'000}, kiln::Extent{1, 1, 4'300'000}, kiln::Extent{33, 9, 66'000}}) {
    std::vector<std::uint8_t> cells(extent.size[0] * extent.size[1] * extent.size[2]);
    Device::cuda().launch<count_visits>(extent, cells);
    EXPECT_EQ(std::ranges::count(cells, 1), std::ssize(cells));
  }
}

TEST(GpuLaunch, AKernelWithoutTheBackEndRunsOnTheCpuInItsTurn) {
  std::vector values = {1, 2};
  kiln::Stream stream(Device::cuda());
  stream.launch<add>(values, 1);
  stream.launch<double_on_cpu>(values);
  stream.launch<add>(values, 1);
  stream.wait();
  EXPECT_THAT(values, ElementsAre(5, 7));
  const auto prepared = Device::cuda().prepare<double_on_cpu>();
  prepared.launch(values);
  EXPECT_THAT(values, ElementsAre(10, 14));
  EXPECT_EQ(prepared.kernel()->target_device, Device::cpu());
}

TEST(OwnCudaCode, ItsMemoryIsUsedInPlaceAfterItsDefaultStreamWork) {
  OwnCuda own;
  const std::span memory = own.allocate<int>(1000);
  OwnCuda::fill(memory, 40, nullptr);
  Device::cuda().launch<add>(memory.subspan(1), 2);
  EXPECT_THAT(on_host(memory.first(3)), ElementsAre(40, 42, 42));
  EXPECT_THAT([&] { Device::cpu().launch<add>(memory, 1); }, fails_with("memory of cuda:0"));
}

TEST(OwnCudaCode, ItsMemoryCanBeCopiedBeforeKilnHasSeenAGpu) {
  in_fresh_process([] {
    OwnCuda own;
    const std::span memory = own.allocate<int>(2);
    kiln::copy(std::array{3, 4}, memory);
    EXPECT_THAT(on_host(memory), ElementsAre(3, 4));
  });
}

TEST(OwnCudaCode, ItsManagedMemoryServesEveryDevice) {
  OwnCuda own;
  const std::span memory = own.allocate_managed<int>(100);
  std::ranges::fill(memory, 1);
  Device::cuda().launch<add>(memory, 2);
  Device::cpu().launch<add>(memory, 4);
  EXPECT_THAT(memory, Each(7));
}

TEST(OwnCudaCode, KilnLeavesNoContextCurrent) {
  std::vector values = {1};
  Device::cuda().launch<add>(values, 1);
  CUcontext current = nullptr;
  ASSERT_CUDA(cuCtxGetCurrent(&current));
  EXPECT_EQ(current, nullptr);
}

TEST(OwnCudaCode, SharesStreamsInBothDirections) {
  const OwnCuda own;
  Buffer<int> buffer(Device::cuda(), 100);
  CUstream native = nullptr;
  ASSERT_CUDA(cuStreamCreate(&native, CU_STREAM_NON_BLOCKING));
  {
    auto wrapped = kiln::Stream::wrap(Device::cuda(), native);
    EXPECT_EQ(wrapped.native_handle(), native);
    OwnCuda::fill(buffer.span(), 5, native);
    wrapped.launch<add>(buffer, 1);
    ASSERT_CUDA(cuStreamSynchronize(native));
    EXPECT_THAT(on_host(buffer), Each(6));
  }
  ASSERT_CUDA(cuStreamDestroy(native));

  kiln::Stream stream(Device::cuda());
  OwnCuda::fill(buffer.span(), 8, stream.native_handle());
  stream.launch<add>(buffer, 1);
  stream.wait();
  EXPECT_THAT(on_host(buffer), Each(9));
  EXPECT_THAT([] { kiln::Stream::wrap(Device::cpu(), nullptr); }, fails_with("no GPU"));
}

}  // namespace
