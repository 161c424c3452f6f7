#include "harness.hpp"

#include <cstdlib>
#include <optional>
#include <thread>
#include <vector>

namespace streams {

KILN_KERNEL void shift_in(std::span<unsigned> values, unsigned digit) {
  const int i = kiln::thread_id().x;
  if (i < std::ssize(values)) values[i] = values[i] * 10 + digit;
}

KILN_KERNEL void add_one_unless(std::span<int> values, int failing_item) {
  const int i = kiln::thread_id().x;
  if (i >= std::ssize(values)) return;
  if (i == failing_item) throw i;
  values[i] += 1;
}

namespace {

using kiln::Buffer;
using kiln::Device;
using kiln::Stream;

TEST(Stream, RunsInOrderWithTheScalarsOfEachLaunch) {
  std::vector<unsigned> on_host(10'000);
  Buffer<unsigned> on_device(Device::current(), 10'000);
  Stream stream(Device::current());
  for (unsigned digit = 1; digit <= 9; digit += 2) {
    stream.launch<shift_in>(on_host, digit);
    stream.launch("streams::shift_in", on_device, digit);
  }
  stream.wait();
  EXPECT_TRUE(all_are(on_host, 13'579));
  EXPECT_TRUE(all_are(on_device, 13'579));
  EXPECT_EQ(stream.device(), Device::current());
  EXPECT_EQ(stream.native_handle() != nullptr, !is_on_host());
}

TEST(Stream, FinishesItsWorkWhenItIsMovedOrDestroyed) {
  std::vector<unsigned> values(10'000);
  {
    Stream first(Device::current());
    first.launch<shift_in>(values, 1U);
    Stream second = std::move(first);
    second.launch<shift_in>(values, 2U);
    EXPECT_TRUE(fails_with({"moved from"}, [&] { first.wait(); }));  // NOLINT(bugprone-use-after-move)
  }
  EXPECT_TRUE(all_are(values, 12));
}

TEST(Stream, RefusesABadLaunchAtOnce) {
  Stream stream(Device::current());
  EXPECT_TRUE(fails_with({"takes 2 arguments"}, [&] { stream.launch("streams::shift_in", 1); }));
  EXPECT_NO_THROW(stream.wait());
}

TEST(Stream, WaitThrowsTheFirstFailureOnceAndLaterLaunchesRun) {
  Buffer<int> spoiled(Device::current(), 100), counted(Device::current(), 100);
  std::vector<int> on_host(100);
  Stream stream(Device::current()), other(Device::current());
  stream.launch<add_one_unless>(spoiled, 7);
  stream.launch<add_one_unless>(on_host, 8);
  constexpr int many = 2100;
  for (int launch = 0; launch < many; ++launch) stream.launch<add_one_unless>(counted, -1);
  stream.launch<add_one_unless>(spoiled, 9);
  EXPECT_NO_THROW(other.wait());
  EXPECT_TRUE(fails_with({"add_one_unless", "(7, 0, 0)"}, [&] { stream.wait(); }));
  stream.launch<add_one_unless>(counted, -1);
  EXPECT_NO_THROW(stream.wait());
  EXPECT_TRUE(all_are(counted, many + 1));
}

TEST(Stream, TakesLaunchesFromManyThreads) {
  Buffer<int> counted(Device::current(), 100);
  Stream stream(Device::current());
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int launch = 0; launch < 50; ++launch) stream.launch<add_one_unless>(counted, -1);
      stream.wait();
    });
  }
  threads.clear();
  EXPECT_TRUE(all_are(counted, 200));
}

TEST(Stream, IsRefusedInAForkedChild) {
  std::vector<unsigned> values(10);
  std::optional<Stream> stream(Device::current());
  const auto try_in_child = [&] {
    const bool is_refused = fails_with({"fork"}, [&] { stream->launch<shift_in>(values, 1U); });
    stream.reset();
    std::_Exit(is_refused ? 0 : 1);
  };
  GTEST_FLAG_SET(death_test_style, "fast");
  EXPECT_EXIT(try_in_child(), testing::ExitedWithCode(0), "");
  stream->launch<shift_in>(values, 2U);
  stream->wait();
  EXPECT_TRUE(all_are(values, 2));
}

}  // namespace
}  // namespace streams
