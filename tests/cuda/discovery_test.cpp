// Which GPUs are used, and why others are passed over. Needs the stand-in driver.
#include "device_support.hpp"
#include "kernels.hpp"
#include "stand_in/stand_in.hpp"

namespace {

using kiln::Buffer;
using kiln::Device;
using stand_in::settings;
using testing::Each;
using testing::HasSubstr;

void expect_working(Device device) {
  std::vector values(100, 1);
  device.launch<add>(values, 2);
  EXPECT_THAT(on_host(values), Each(3));
}

void expect_passed_over(const std::string& reason) {
  EXPECT_EQ(Device::current(), Device::cpu());
  expect_working(Device::current());
  EXPECT_EQ(kiln::devices(), (std::vector{Device::cpu(), Device::reference()}));
  EXPECT_THAT(kiln::cuda::why_no_gpu(), HasSubstr(reason));
  EXPECT_THAT([] { Device::cuda(); }, fails_with("cuda:0", reason));
}

TEST(Discovery, TheFirstGpuIsCurrent) {
  in_fresh_process([] {
    settings().architectures = {90, 75};
    EXPECT_EQ(Device::current(), Device::cuda(0));
    EXPECT_EQ(Device::cuda(1).name(), "cuda:1 (stand-in for sm_75)");
    EXPECT_EQ(Device::cuda(1).backend(), kiln::Backend::cuda);
    EXPECT_EQ(kiln::devices(),
              (std::vector{Device::cuda(0), Device::cuda(1), Device::cpu(), Device::reference()}));
    EXPECT_EQ(kiln::cuda::why_no_gpu(), "");
    EXPECT_THAT([] { Device::cuda(2); }, fails_with("cuda:2", "the last GPU is cuda:1"));
    EXPECT_THAT([] { Device::cuda(-1); }, fails_with("cuda:-1"));
  });
}

TEST(Discovery, UnusableGpusAreSkipped) {
  in_fresh_process([] {
    settings().architectures = {35, 90, 90};
    stand_in::fail_next("cuDevicePrimaryCtxRetain", CUDA_ERROR_DEVICE_UNAVAILABLE);
    expect_working(Device::current());
    EXPECT_EQ(Device::current(), Device::cuda(2));
    EXPECT_THAT([] { Device::cuda(0); }, fails_with("sm_35 is too old"));
    EXPECT_THAT([] { Device::cuda(1); }, fails_with("CUDA_ERROR_DEVICE_UNAVAILABLE"));
  });
}

TEST(Discovery, NoGpu) {
  in_fresh_process([] {
    settings().architectures = {};
    expect_passed_over("CUDA_ERROR_NO_DEVICE");
  });
}

TEST(Discovery, ABrokenDriver) {
  in_fresh_process([] {
    stand_in::fail_next("cuInit", CUDA_ERROR_SYSTEM_DRIVER_MISMATCH);
    expect_passed_over("CUDA_ERROR_SYSTEM_DRIVER_MISMATCH");
  });
}

TEST(Discovery, AStubInPlaceOfTheDriver) {
  in_fresh_process([] {
    stand_in::fail_next("cuGetProcAddress", CUDA_ERROR_STUB_LIBRARY);
    expect_passed_over("stub");
  });
}

TEST(Discovery, AMissingOrBrokenNvrtc) {
  const std::pair<const char*, const char*> cases[] = {{"/no/such/libnvrtc.so", "/no/such/libnvrtc.so"},
                                                       {"libm.so.6", "lacks nvrtcVersion"},
                                                       {KILN_FUTURE_NVRTC, "libnvrtc-builtins.so.99.0"}};
  for (const auto& [library, reason] : cases) {
    in_fresh_process([&] {
      setenv("KILN_NVRTC", library, 1);
      expect_passed_over(reason);
      EXPECT_FALSE(kiln::cuda::nvrtc_available());
      EXPECT_THAT([] { kiln::cuda::compile(divide_kernel, "sm_90"); }, fails_with(reason));
    });
  }
}

TEST(Discovery, ADriverOlderThanNvrtc) {
  constexpr int previous_major = CUDA_VERSION / 1000 * 1000 - 1000;
  if (previous_major < 12'000) GTEST_SKIP() << "no older driver has the interface that Kiln needs";
  in_fresh_process([] {
    settings().driver_version = previous_major;
    expect_passed_over("older than NVRTC");
    EXPECT_TRUE(kiln::cuda::nvrtc_available());
  });
}

TEST(Discovery, AGpuNewerThanNvrtcRunsPtx) {
  in_fresh_process([] {
    settings().architectures = {990};
    const auto kernel = Device::cuda().prepare<add>().kernel();
    EXPECT_TRUE(kernel->cubin.empty());
    EXPECT_GT(kernel->attributes.registers, 0);
    expect_working(Device::cuda());
  });
}

TEST(Discovery, AGpuWithoutMemoryPools) {
  in_fresh_process([] {
    settings().has_memory_pools = false;
    expect_working(Device::cuda());
    EXPECT_THAT(on_host(Buffer<int>(Device::cuda(), 5)), Each(0));
    EXPECT_EQ(stand_in::resources().allocations, 0);
  });
}

TEST(SeveralGpus, EachKeepsToItsOwnMemoryAndStreams) {
  in_fresh_process([] {
    settings().architectures = {75, 120};
    Buffer<int> first(Device::cuda(0), 10), second(Device::cuda(1), 10);
    Device::cuda(0).launch<add>(first, 1);
    kiln::copy(first, second);
    Device::cuda(1).launch<add>(second, 2);
    EXPECT_THAT([&] { Device::cuda(1).launch<add_each>(first, second); },
                fails_with("on cuda:1", "'amounts' is in the memory of cuda:0"));
    EXPECT_THAT(on_host(first), Each(1));
    EXPECT_THAT(on_host(second), Each(3));
    const kiln::Stream stream(Device::cuda(0));
    EXPECT_THAT([&] { kiln::Stream::wrap(Device::cuda(1), stream.native_handle()); },
                fails_with("another GPU"));
  });
}

}  // namespace
