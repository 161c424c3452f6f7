// Launches in forked children, and under the variables that a process starts with.
#include "harness.hpp"
#include "kernels.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>

namespace {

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

}  // namespace
