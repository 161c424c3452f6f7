#include "harness.hpp"

#include <chrono>
#include <cmath>
#include <thread>
#include <vector>

namespace prepared {

KILN_KERNEL void raise_by(std::span<int> values, int amount) {
  const int i = kiln::thread_id().x;
  if (i < std::ssize(values)) values[i] += amount;
}

namespace {

using namespace std::chrono_literals;
using kiln::Device;
using Duration = kiln::ManagedCompiledKernel::Duration;

TEST(Prepared, DescribesItselfAndRecordsItsLaunches) {
  const auto kernel = Device::current().prepare<raise_by>();
  EXPECT_EQ(kernel.name(), "raise_by");
  EXPECT_EQ(kernel.device(), Device::current());
  EXPECT_EQ(kernel.kernel()->name, "raise_by");
  EXPECT_EQ(kernel.kernel()->target_device, Device::current());
  EXPECT_NE(kernel.kernel()->architecture, "");
  EXPECT_LE(kernel.compilation_time(), std::chrono::system_clock::now());
  EXPECT_GT(kernel.compilation_time().time_since_epoch(), 0s);
  EXPECT_EQ(kernel.average_execution_time(), 0s);

  std::vector<int> values(1000);
  kernel.launch(values, 1);
  kernel.launch(kiln::Extent{1000}, values, 2);
  EXPECT_TRUE(fails_with({"'amount'"}, [&] { kernel.launch(values, 0.5); }));
  EXPECT_TRUE(all_are(values, 3));
  EXPECT_EQ(kernel.execution_count(), 2);
  EXPECT_GT(kernel.total_execution_time(), 0s);
  EXPECT_TRUE(fails_with({"no_such_kernel"}, [] { return Device::current().prepare("no_such_kernel"); }));
}

TEST(Prepared, RecordsFromManyThreadsAndRefusesWhatIsNoDuration) {
  const auto kernel = Device::current().prepare("prepared::raise_by");
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int run = 0; run < 10'000; ++run) kernel.record_execution(run % 2 == 0 ? 1ms : 3ms);
    });
  }
  threads.clear();
  for (const Duration bad : {Duration(-1), Duration(NAN), Duration(INFINITY)})
    EXPECT_TRUE(fails_with({"finite and not negative"}, [&] { kernel.record_execution(bad); }));
  EXPECT_EQ(kernel.execution_count(), 40'000);
  EXPECT_EQ(kernel.total_execution_time(), 80s);
  EXPECT_EQ(kernel.average_execution_time(), 2ms);
}

TEST(Prepared, DisposalWaitsForTheLaunchInFlightAndRefusesTheNext) {
  auto kernel = Device::current().prepare<raise_by>();
  std::vector<int> values(200'000);
  const std::jthread launcher([&] {
    const auto launch_until_refused = [&] {
      for (;;) kernel.launch(values, 1);
    };
    EXPECT_TRUE(fails_with({"disposed"}, launch_until_refused));
  });
  while (kernel.execution_count() == 0) std::this_thread::yield();
  auto first = kernel.dispose_async();
  kernel.dispose_async().get();
  EXPECT_TRUE(all_are(values, kernel.execution_count()));
  EXPECT_EQ(kernel.kernel(), nullptr);
  first.get();
}

}  // namespace
}  // namespace prepared
