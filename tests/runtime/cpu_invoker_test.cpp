#include "harness.hpp"
#include "kernels.hpp"

#include <thread>

namespace {

TEST(CpuInvoker, RunsAnyCutOfTheFlatRange) {
  const kiln::KernelRegistrationInfo& info = kiln::info<count_visits>();
  for (const int piece : {1, 7, 23, 24, 23 * 5, 23 * 5 * 2 + 30, 1000}) {
    std::vector<int> cells(4 * 5 * 23);
    long total = -1;
    const kiln::KernelArguments arguments(info, kiln::View<int, 3>(cells, 4, 5, 23), total);
    ASSERT_EQ(arguments.size(), 460);
    std::vector<std::jthread> threads;
    for (int start = 0; start < 460; start += piece)
      threads.emplace_back(info.cpu_invoker, std::cref(arguments), start, std::min(start + piece, 460));
    threads.clear();
    arguments.finish();
    EXPECT_TRUE(agree(cells, std::vector(460, 1))) << piece;
    EXPECT_EQ(total, 460L * 11 + 460 * 200 + 460 * 15'000);
  }
}

TEST(CpuInvoker, ReportsFailuresAndMisuse) {
  const kiln::KernelRegistrationInfo& info = kiln::info<throw_at>();
  const kiln::KernelArguments arguments(info, kiln::Extent{100}, 100, 42);
  info.cpu_invoker(arguments, 0, 100);
  EXPECT_TRUE(fails_with({"(42, 0, 0)"}, [&] { arguments.finish(); }));
  EXPECT_TRUE(fails_with({"[0, 101)"}, [&] { info.cpu_invoker(arguments, 0, 101); }));
  EXPECT_TRUE(fails_with({"throw_at"}, [&] { kiln::info<saxpy>().cpu_invoker(arguments, 0, 1); }));
}

}  // namespace
