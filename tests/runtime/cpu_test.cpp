// How launches use the CPU's threads.
#include "harness.hpp"
#include "kernels.hpp"
#include "loops.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <sched.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <thread>

namespace {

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

bool others_fall_asleep() {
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
  return quiet == 10;
}

TEST(Cpu, IdleWorkersGoToSleep) {
  std::vector<float> values(1'000'000);
  for (int repeat = 0; repeat < 100; ++repeat) kiln::Device::cpu().launch<saxpy>(2, values, values);
  EXPECT_TRUE(others_fall_asleep());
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

TEST(Cpu, ThreadsThatShareAProcessorKeepTheirAffinity) {
  const tbb::global_control allowed(tbb::global_control::max_allowed_parallelism, 8);
  std::vector<float> values(1'000'000);
  for (const int threads : {2, 8}) {
    for (int repeat = 0; repeat < 20; ++repeat) {
      tbb::task_arena(threads).execute([&] { kiln::Device::cpu().launch<saxpy>(2, values, values); });
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }
  ASSERT_TRUE(others_fall_asleep());
  cpu_set_t own{};
  sched_getaffinity(0, sizeof own, &own);
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    cpu_set_t other = own;
    sched_getaffinity(std::stoi(task.path().filename()), sizeof other, &other);
    EXPECT_TRUE(CPU_EQUAL(&own, &other));
  }
}

}  // namespace
