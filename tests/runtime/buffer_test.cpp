#include "harness.hpp"
#include "kernels.hpp"

namespace {

TEST(Buffer, HoldsCopiesAndMoves) {
  const kiln::Device device = kiln::Device::cpu();
  kiln::Buffer<float> zeros(device, 20);
  kiln::Buffer ones(device, std::vector<float>(20, 1));
  device.launch<saxpy>(2, ones.span().first(8), zeros.span().subspan(8, 8));
  const kiln::Buffer<float> moved = std::move(zeros);
  std::vector<float> result(20);
  moved.copy_to(result);
  EXPECT_TRUE(agree(result, tabulate(20, [](int i) { return i / 8 == 1 ? 2.0F : 0.0F; })));
  ones.fill(5);
  kiln::copy(ones, result);
  EXPECT_TRUE(agree(result, std::vector<float>(20, 5)));
  EXPECT_TRUE(fails_with({"3", "20"}, [&] { ones.copy_from(std::vector<float>(3)); }));
  EXPECT_TRUE(fails_with({"larger than any memory"}, [&] { kiln::Buffer<float>(device, SIZE_MAX / 2); }));
}

}  // namespace
