#include "expectations.hpp"

#include <kiln/compiled_kernel.hpp>

#include <cstdlib>
#include <thread>

namespace {

class Launches : public testing::Test {
 protected:
  template <class Launch>
  static testing::AssertionResult finds_race(const Launch& launch) {
    return fails_with({"scatter", "data race"}, launch);
  }

  kiln::Device device = kiln::Device::current();
  std::vector<int> colliding = {0, 1, 2, 0};
  std::vector<int> out = std::vector<int>(4);
};

TEST_F(Launches, AreCheckedHoweverTheyAreMade) {
  EXPECT_EQ(device, kiln::Device::cpu());
  EXPECT_TRUE(finds_race([&] { device.launch("scatter", colliding, out); }));
  EXPECT_TRUE(finds_race([&] { device.prepare<scatter>().launch(colliding, out); }));
  kiln::Stream stream(device);
  stream.launch<scatter>(colliding, out);
  EXPECT_TRUE(finds_race([&] { stream.wait(); }));
}

TEST_F(Launches, AreCheckedAcrossThePiecesOfAUsersScheduler) {
  const kiln::KernelRegistrationInfo& info = kiln::info<scatter>();
  const kiln::KernelArguments arguments(info, colliding, out);
  const auto run_in_halves = [&] {
    const std::jthread other([&] { info.cpu_invoker(arguments, 0, 2); });
    info.cpu_invoker(arguments, 2, 4);
  };
  run_in_halves();
  EXPECT_TRUE(finds_race([&] { arguments.finish(); }));
  colliding.back() = 3;
  run_in_halves();
  run_in_halves();
  arguments.finish();
  EXPECT_EQ(out, (std::vector{1, 2, 3, 4}));
}

TEST_F(Launches, KeepTheirReductionsAndFailures) {
  const auto in = counting(64 * 40);
  std::vector<int> sums(40);
  int total = 0;
  EXPECT_TRUE(
      reports<summarise_groups>({"(77, 0, 0)", line_marked("assert") + ": assertion"}, in, sums, total, 77));
  kiln::launch<summarise_groups>(in, sums, total, -1);
  EXPECT_EQ(total, std::accumulate(in.begin(), in.end(), 0));
  EXPECT_TRUE(agree(sums, tabulate(40, [](int group) { return 64 * 64 * group + 63 * 32; })));
}

TEST_F(Launches, Print) {
  testing::internal::CaptureStdout();
  kiln::launch<greet>(kiln::Extent{2});
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "item 0\nitem 1\n");
}

TEST_F(Launches, OnAnotherDeviceWarnOnce) {
  testing::internal::CaptureStderr();
  kiln::Device::reference().launch<scatter>(colliding, out);
  kiln::Device::reference().launch<scatter>(colliding, out);
  EXPECT_EQ(testing::internal::GetCapturedStderr(),
            "kiln: warning: KILN_CHECK=1 checks launches on the CPU alone, not those on reference\n");
}

TEST(SettingDeathTest, ABadValueIsAnError) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // A fresh process, which has not read the variable yet.
  const auto launch_with_bad_value = [] {
    setenv("KILN_CHECK", "yes", 1);
    std::_Exit(fails_with({"KILN_CHECK is 'yes'; it must be 0 or 1"},
                          [] { kiln::Device::reference().launch<greet>(kiln::Extent{1}); })
                   ? 0
                   : 1);
  };
  EXPECT_EXIT(launch_with_bad_value(), testing::ExitedWithCode(0), "");
}

}  // namespace
