#include "harness.hpp"
#include "kernels.hpp"
#include "loops.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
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

TEST(Cpu, ASumHasTheSameBitsForAnyThreadCount) {
  const tbb::global_control allowed(tbb::global_control::max_allowed_parallelism, 8);
  for (const int count : {700, 300'001}) {
    const auto sums = [&](int threads) {
      std::array<float, 2> result{};
      tbb::task_arena(threads).execute(
          [&] { kiln::Device::cpu().launch<sum_of_series>(count, 3, result[0], result[1]); });
      return result;
    };
    const auto alone = sums(1);
    for (const int threads : {1, 2, 3, 8}) EXPECT_EQ(sums(threads), alone) << threads;
  }
}

TEST(Cpu, AFailureStaysWithItsOwnLaunch) {
  std::vector<std::jthread> threads;
  threads.reserve(6);
  for (int thread = 0; thread < 6; ++thread) {
    threads.emplace_back([thread] {
      const auto launch = [&] {
        kiln::Device::cpu().launch<throw_at>(200'000, thread % 2 == 0 ? -1 : thread);
      };
      for (int repeat = 0; repeat < 50; ++repeat) {
        if (thread % 2 == 0) {
          EXPECT_NO_THROW(launch());
        } else {
          EXPECT_TRUE(fails_with({"(" + std::to_string(thread) + ", 0, 0)"}, launch));
        }
      }
    });
  }
}

TEST(Cpu, IdleWorkersGoToSleep) {
  std::vector<float> values(1'000'000);
  for (int repeat = 0; repeat < 100; ++repeat) kiln::Device::cpu().launch<saxpy>(2, values, values);
  const auto are_others_asleep = [] {
    return std::ranges::all_of(std::filesystem::directory_iterator("/proc/self/task"), [](const auto& task) {
      std::string status;
      std::getline(std::ifstream(task.path() / "stat"), status);
      return task.path().filename() == std::to_string(gettid()) || status.find(") R") == std::string::npos;
    });
  };
  int quiet = 0;
  for (int look = 0; look < 5000 && quiet < 10; ++look) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    quiet = are_others_asleep() ? quiet + 1 : 0;
  }
  EXPECT_EQ(quiet, 10);
}

TEST(Cpu, AnArenaWithoutWorkersDoesNotKeepThemFromLaterLaunches) {
  const tbb::global_control allowed(tbb::global_control::max_allowed_parallelism, 8);
  constexpr int threads = 7;  // Which no other test has a team for.
  const auto have_met_in = [](tbb::task_arena& arena) {
    std::vector<int> arrived(1);
    int met = 0;
    arena.execute([&] { kiln::Device::cpu().launch<wait_for_last>(kiln::Extent{1 << 20}, arrived, met); });
    return met == 1;
  };
  tbb::task_arena callers_only(threads, threads), usual(threads);
  for (int repeat = 0; repeat < 2; ++repeat) EXPECT_FALSE(have_met_in(callers_only));
  bool have_met = false;
  for (int attempt = 0; attempt < 100 && !have_met; ++attempt) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    have_met = have_met_in(usual);
  }
  EXPECT_TRUE(have_met);
}

TEST(Cpu, EachItemRunsOnceWhateverTheThreadsAreDoing) {
  const tbb::global_control allowed(tbb::global_control::max_allowed_parallelism, 8);
  for (const int threads : {2, 3, 8}) {
    tbb::task_arena(threads).execute([] {
      // Launches from the program's own parallel loop compete with it, and with each other, for threads.
      loop_with_tbb(12, [](int task) {
        const std::vector<float> ones(40'000 + task * task * 3001, 1);
        std::vector<float> counts(ones.size());
        for (int repeat = 0; repeat < 200; ++repeat) kiln::Device::cpu().launch<saxpy>(1, ones, counts);
        EXPECT_TRUE(agree(counts, std::vector<float>(ones.size(), 200)));
      });
    });
  }
}

[[noreturn]] void launch_and_exit() {
  alarm(10);
  std::vector<float> values(1'000'000, 1);
  try {
    kiln::launch<saxpy>(2, values, values);
  } catch (const kiln::Error& error) {
    std::fputs(error.what(), stderr);
    std::exit(values[0] == 1 ? 2 : 1);
  }
  std::exit(values == std::vector<float>(values.size(), 3) ? 0 : 1);
}

TEST(Cpu, AForkedChildCanLaunch) {
  std::vector<float> values(1'000'000);
  kiln::Device::cpu().launch<saxpy>(2, values, values);
  EXPECT_EXIT((setenv("KILN_DEVICE", "cpu", 1), launch_and_exit()), testing::ExitedWithCode(0), "");
}

/// Exits with the number of threads that a child has after a large launch.
[[noreturn]] void count_threads_of_a_child() {
  setenv("KILN_THREADS", "2", 1);
  if (fork() == 0) {
    std::vector<float> values(1'000'000);
    kiln::Device::cpu().launch<saxpy>(2, values, values);
    _exit(static_cast<int>(std::ranges::distance(std::filesystem::directory_iterator("/proc/self/task"))));
  }
  int status = 0;
  wait(&status);
  _exit(WEXITSTATUS(status));
}

TEST(Cpu, AChildForkedBeforeAnyThreadUsesThreads) {
#ifdef __SANITIZE_THREAD__
  GTEST_SKIP() << "the sanitizer has threads of its own";
#endif
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(count_threads_of_a_child(), testing::ExitedWithCode(2), "");
}

TEST(Environment, ABadVariableIsAnErrorThatNamesIt) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  for (const auto& setting : {std::pair{"KILN_DEVICE", "gpu"},
                              {"KILN_DEVICE", "cuda:x"},
                              {"KILN_THREADS", "0"},
                              {"KILN_THREADS", "2x"},
                              {"KILN_CPU_CACHE_MIB", "-1"},
                              {"KILN_CPU_ISA", "sse9"}}) {
    EXPECT_EXIT(
        (setenv("KILN_DEVICE", "cpu", 1), setenv(setting.first, setting.second, 1), launch_and_exit()),
        testing::ExitedWithCode(2), std::string(setting.first) + " is '" + setting.second);
  }
}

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
