// The shims are only worth something if they stop at what a GPU would hang or fault on.
#include "shim_kernel.hpp"

#include <gtest/gtest.h>

#include <string>
#include <thread>
#include <vector>

namespace kiln_shim {
namespace {

ShimKernel cuda_kernel(const std::string& body) {
  return {Dialect::cuda, "extern \"C\" __global__ void entry(int* out) {" + body + "}", "entry"};
}

std::vector<int> run(const ShimKernel& kernel, unsigned shared_bytes = 0) {
  std::vector<int> out(64);
  int* const address = out.data();
  kernel.launch({50, 1, 1}, {64, 1, 1}, shared_bytes, std::array{Argument::of(address)});
  return out;
}

TEST(ShimDeathTest, StopsThreadsThatDoNotMeet) {
  EXPECT_DEATH(run(cuda_kernel("if (threadIdx.x != 9) __syncthreads();")), "has ended while others wait");
  EXPECT_DEATH(run(cuda_kernel("if (threadIdx.x < 9) __syncthreads(); else __syncthreads();")),
               "different barriers");
  EXPECT_DEATH(run(cuda_kernel("if (threadIdx.x != 40) __shfl_up_sync(~0u, 1, 1);")),
               "not those of its mask");
}

TEST(ShimDeathTest, StopsBadAccesses) {
  EXPECT_DEATH(
      run(cuda_kernel(
              "extern __shared__ unsigned char kiln_shared_memory[]; kiln_shared_memory[threadIdx.x] = 1;"),
          63),
      "past the end of shared memory");
  const ShimKernel misaligned = cuda_kernel("*(int*)((char*)out + threadIdx.x) = 1;");
  EXPECT_DEATH(run(misaligned), "");
}

TEST(ShimDeathTest, StopsSignedOverflow) {
  const ShimKernel overflowing = cuda_kernel("out[threadIdx.x] += 2147483647;");
  EXPECT_DEATH(run(overflowing), "");
}

TEST(Shim, MetalPointersKeepTheirAddressSpaces) {
  const auto build = [](const std::string& space) {
    const ShimKernel kernel(Dialect::metal,
                            "#include <metal_stdlib>\nkernel void entry(device int* out [[buffer(1)]]) {" +
                                space + " int* p = out; }",
                            "entry");
  };
  EXPECT_NO_THROW(build("device"));
  EXPECT_THROW(build("thread"), std::runtime_error);
}

TEST(Shim, HostThreadsHaveBlocksOfTheirOwn) {
  const ShimKernel kernel = cuda_kernel(
      "__shared__ int tile[64]; tile[threadIdx.x] = blockIdx.x; __syncthreads(); out[threadIdx.x] += tile[63 "
      "- threadIdx.x];");
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int each = 0; each < 4; ++each)
    threads.emplace_back([&] { EXPECT_EQ(run(kernel), std::vector(64, 49 * 50 / 2)); });
}

}  // namespace
}  // namespace kiln_shim
