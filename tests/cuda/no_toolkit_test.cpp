// Linked with the runtime as it is built where there is no CUDA Toolkit.
#include <kiln/cuda.hpp>
#include <kiln/kiln.hpp>

#include "support.hpp"

namespace {

TEST(WithoutTheToolkit, TheCpuWorksAndTheRestSaysWhyNot) {
  using namespace kiln::cuda;
  EXPECT_EQ(kiln::devices().front(), kiln::Device::cpu());
  std::vector<int> copy(2);
  kiln::Buffer(kiln::Device::cpu(), std::vector{1, 2}).copy_to(copy);
  EXPECT_THAT(copy, testing::ElementsAre(1, 2));
  EXPECT_EQ(DeviceLimits::of("sm_90").max_threads_per_multiprocessor, 2048);
  EXPECT_THAT(cache().entries(), testing::IsEmpty());

  constexpr const char* reason = "built without the CUDA Toolkit";
  EXPECT_THAT(why_no_gpu(), testing::HasSubstr(reason));
  EXPECT_FALSE(nvrtc_available());
  EXPECT_THAT([] { kiln::Device::cuda(); }, fails_with(reason));
  EXPECT_THAT([] { compile(divide_kernel, "sm_90"); }, fails_with(reason));
  EXPECT_THAT([] { create_enhanced(kiln::Device::cpu(), "mine", "entry", ".version"); }, fails_with(reason));
  EXPECT_THAT([] { optimal_launch_config({}, 1, DeviceLimits::of("sm_90")); }, fails_with(reason));
}

}  // namespace
