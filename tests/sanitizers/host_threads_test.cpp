#include "harness.hpp"
#include "kernels.hpp"
#include "loops.hpp"

#include <kiln/compiled_kernel.hpp>

#include <atomic>
#include <thread>

namespace {

struct Loop {
  const char* name;
  void (*run)(int count, const LoopBody& body);
};

class HostThreads : public testing::TestWithParam<Loop> {
 protected:
  static constexpr int tasks = 16;
  static constexpr int rounds = 3;

  /// Every other task has enough work for its launch to be shared among the workers.
  static int size_for(int task) { return task % 2 == 0 ? 12'000 + 8 * task : 8 * task; }

  template <class Launch>
  static void expect_right_sums(const Launch& launch) {
    GetParam().run(tasks, [&](int task) {
      std::vector<int> data(size_for(task), task);
      for (int round = 1; round <= rounds; ++round) {
        std::int64_t total = 0;
        launch(data, total);
        EXPECT_EQ(total, std::ssize(data) * (task + 2 * round));
      }
    });
  }

  kiln::Device device = kiln::Device::current();
};

TEST_P(HostThreads, LaunchByTypeAndByName) {
  expect_right_sums([&](auto& data, auto& total) { device.launch<add_repeatedly>(data, 2, total); });
  expect_right_sums([&](auto& data, auto& total) { device.launch("add_repeatedly", data, 2, total); });
}

TEST_P(HostThreads, ShareAPreparedKernel) {
  auto prepared = device.prepare<add_repeatedly>();
  expect_right_sums([&](auto& data, auto& total) { prepared.launch(data, 2, total); });
  EXPECT_EQ(prepared.execution_count(), tasks * rounds);
}

TEST_P(HostThreads, HaveStreamsAndBuffersOfTheirOwn) {
  expect_right_sums([&](auto& data, auto& total) {
    kiln::Buffer<int> buffer(device, data);
    kiln::Stream stream(device);
    stream.launch<add_repeatedly>(buffer, 2, total);
    stream.wait();
    buffer.copy_to(data);
  });
}

TEST_P(HostThreads, RunThePiecesOfOneCall) {
  std::vector<int> data(tasks * 100, 1);
  std::int64_t total = 0;
  const kiln::KernelRegistrationInfo& info = kiln::info<add_repeatedly>();
  const kiln::KernelArguments arguments(info, data, 2, total);
  GetParam().run(tasks, [&](int task) { info.cpu_invoker(arguments, task * 100, (task + 1) * 100); });
  arguments.finish();
  EXPECT_EQ(total, 3 * std::ssize(data));
}

TEST_P(HostThreads, KeepTheirFailuresApart) {
  GetParam().run(tasks, [&](int task) {
    const int size = size_for(task) / 64 * 8 + 16;
    auto data = counting(size);
    device.launch<reverse_groups>(data, -1);
    EXPECT_TRUE(agree(data, tabulate(size, [](int i) { return i ^ 7; })));
    EXPECT_TRUE(fails_with({"reverse_groups", "work item (" + std::to_string(task) + ", 0, 0)"},
                           [&] { device.launch<reverse_groups>(data, task); }));
  });
}

INSTANTIATE_TEST_SUITE_P(In, HostThreads,
                         testing::Values(Loop{"Threads", loop_with_threads}, Loop{"Tbb", loop_with_tbb},
                                         Loop{"OpenMp", loop_with_openmp}),
                         [](const auto& info) { return info.param.name; });

#ifdef __SANITIZE_THREAD__
/// Without this, a clean run might only mean that Kiln's annotations hide everything.
TEST(ThreadSanitizerDeathTest, StillSeesARaceBetweenLaunches) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto race = [] {
    std::vector<int> common(8);
    kiln::Device::reference().launch<increment>(common);
    std::atomic<int> turn = 0;
    loop_with_threads(2, [&](int thread) {
      while (turn.load(std::memory_order_relaxed) != thread) std::this_thread::yield();
      kiln::Device::reference().launch<reverse_groups>(common, -1);
      turn.fetch_add(1, std::memory_order_relaxed);
    });
    std::exit(0);
  };
  EXPECT_DEATH(race(), "data race.*reverse_groups");
}
#endif

}  // namespace
