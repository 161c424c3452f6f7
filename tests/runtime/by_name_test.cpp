#include "harness.hpp"
#include "kernels.hpp"

namespace {

template <class T, class Given>
T stored_by_name(const char* kernel, Given value) {
  std::vector<T> out(1);
  kiln::Device::cpu().launch(kernel, out, value);
  return out[0];
}

TEST(ByName, NumbersConvertUnlessAFractionOrRangeIsLost) {
  EXPECT_EQ(stored_by_name<float>("store<float>", 3), 3.0F);
  EXPECT_EQ(stored_by_name<float>("store<float>", 0.1), 0.1F);
  EXPECT_EQ(stored_by_name<std::uint8_t>("store<unsigned char>", 255.0), 255);
  EXPECT_EQ(stored_by_name<long>("store<long>", std::uint64_t{INT64_MAX}), INT64_MAX);
  EXPECT_TRUE(fails_with({"'value'", "2.5"}, [] { stored_by_name<long>("store<long>", 2.5); }));
  EXPECT_TRUE(fails_with({"cannot hold"}, [] { stored_by_name<long>("store<long>", NAN); }));
  EXPECT_TRUE(fails_with({"18446744073709551615"}, [] { stored_by_name<long>("store<long>", UINT64_MAX); }));
  EXPECT_TRUE(fails_with({"-1"}, [] { stored_by_name<std::uint8_t>("store<unsigned char>", -1); }));
  EXPECT_TRUE(fails_with({"cannot hold"}, [] { stored_by_name<float>("store<float>", 1e300); }));
}

TEST(ByName, WrongArgumentsAreRefusedBeforeAnythingIsWritten) {
  const kiln::Device device = kiln::Device::cpu();
  const std::vector<float> x(5, 1);
  std::vector<float> y(5);
  std::vector<int> integers(5);
  std::vector<img::Tint> pixels(4);
  struct Other {
    double a, b;
  };
  EXPECT_TRUE(fails_with({"no kernel named 'saxpi'", "saxpy"}, [&] { device.launch("saxpi", 1, x, y); }));
  EXPECT_TRUE(fails_with({"takes 3 arguments", "given 2"}, [&] { device.launch("saxpy", x, y); }));
  EXPECT_TRUE(fails_with({"parameter 2", "'x'", "int32_t"}, [&] { device.launch("saxpy", 1, integers, y); }));
  EXPECT_TRUE(fails_with({"'y'", "const"}, [&] { device.launch("saxpy", 1, y, x); }));
  EXPECT_TRUE(fails_with({"'a'", "buffer"}, [&] { device.launch("saxpy", x, x, y); }));
  EXPECT_TRUE(
      fails_with({"'tint'", "Other"}, [&] { device.launch("img::Filters::blur", pixels, Other{}, 2, 2); }));
  EXPECT_TRUE(fails_with({"without that back end"}, [&] { device.launch("img::blur", integers); }));
  EXPECT_EQ(y, std::vector<float>(5));

  device.launch("img::Filters::blur", pixels, img::Tint{0.5, 2}, 2, 2);
  EXPECT_EQ(pixels[3].channel, 2);
}

TEST(ByName, APlainCallOfAKernelThrows) {
  EXPECT_TRUE(fails_with({"outside a launch"}, [] { saxpy(1, {}, {}); }));
}

}  // namespace
