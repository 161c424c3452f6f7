#include "harness.hpp"

#include <algorithm>
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

namespace {

constexpr int first_failing_line = __LINE__ + 4;
KILN_KERNEL void may_fail(std::span<int> out, int width, int how) {
  const auto [x, y, z] = kiln::thread_id();
  const bool is_culprit = x == 37 && y == 5;
  assert(!is_culprit || how != 0);
  if (is_culprit && how == 1) throw std::runtime_error("item " + std::to_string(x) + " gave up");
  if (is_culprit && how == 2) std::abort();
  out[y * width + x] = std::array{1, 2}.at(is_culprit && how == 3 ? 2 : 0);
}

TEST(Failures, EndTheLaunchAndLeaveTheDeviceUsable) {
  std::vector<int> out(100 * 20);
  const auto launch = [&](int how) { kiln::launch<may_fail>(kiln::Extent{100, 20}, out, 100, how); };
  for (const int how : {0, 1, 2, 3}) {
    // There the plain function runs, which aborts as any program would and knows no lines.
    if (is_on_reference() && how % 2 == 0) continue;
    const std::string place =
        is_on_reference() ? "" : "failures_test.cpp:" + std::to_string(first_failing_line + how);
    EXPECT_TRUE(fails_with({"may_fail", "(37, 5, 0)", place}, [&] { launch(how); }));
  }
  launch(4);
  EXPECT_TRUE(agree(out, std::vector(100 * 20, 1)));
}

KILN_KERNEL void chatter(int n) {
  const int i = kiln::thread_id().x;
  if (i >= n) return;
  if (i == 21) std::printf("item %d has %.1f and %s %lld%%\n", i, i * 0.5F, "text", 1LL << 40);
  if (i % 20 == 0) std::printf("tick\n");
}

TEST(Failures, PrintfRunsOncePerItem) {
  testing::internal::CaptureStdout();
  kiln::launch<chatter>(50);
  const std::string printed = testing::internal::GetCapturedStdout();
  EXPECT_NE(printed.find("item 21 has 10.5 and text 1099511627776%\n"), std::string::npos) << printed;
  EXPECT_EQ(std::ranges::count(printed, '\n'), 4) << printed;
}

}  // namespace
