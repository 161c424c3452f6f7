// What launches leave behind. It replaces the allocator's entry points, so it runs without a sanitizer.
#include "kernels.hpp"

#include <kiln/compiled_kernel.hpp>
#include <kiln/kiln.hpp>

#include <gtest/gtest.h>
#include <unistd.h>

#include <atomic>
#include <fstream>
#include <vector>

namespace {

std::atomic<std::int64_t> allocations = 0;

}  // namespace

extern "C" {
void* __libc_malloc(std::size_t bytes);
void* __libc_memalign(std::size_t alignment, std::size_t bytes);

// Both forms of `new` end in these.
void* malloc(std::size_t size) noexcept {
  ++allocations;
  return __libc_malloc(size);
}

void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  ++allocations;
  return __libc_memalign(alignment, size);
}
}

namespace {

/// Unlike the allocator's own statistics, this counts oneTBB's pools and threads' stacks too.
std::int64_t resident_bytes() {
  std::int64_t mapped = 0;
  std::int64_t resident = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident;
  EXPECT_GT(resident, 0);
  return resident * sysconf(_SC_PAGESIZE);
}

template <class Launch>
std::int64_t growth_over(int launches, const Launch& launch) {
  for (int warming = 0; warming < launches / 10; ++warming) launch();
  const std::int64_t before = resident_bytes();
  for (int done = 0; done < launches; ++done) launch();
  return resident_bytes() - before;
}

class Footprint : public testing::Test {
 protected:
  /// The smallest leak, of 32 bytes for each launch, would be six times this in the shortest run.
  static constexpr std::int64_t noise = 256 << 10;

  kiln::Device cpu = kiln::Device::cpu();
  std::vector<int> small = std::vector<int>(64);
  std::vector<int> large = std::vector<int>(100'000);
  std::int64_t total = 0;
};

TEST_F(Footprint, AWarmTypedLaunchDoesNotAllocate) {
  const auto launch_all = [&] {
    for (const std::span<int> data : {std::span(small), std::span(large)}) {
      cpu.launch<increment>(data);
      cpu.launch<add_repeatedly>(data, 1, total);
      cpu.launch<reverse_groups>(data, -1);
    }
  };
  // A worker allocates as it starts, which may be some time after the first launch.
  int clean_rounds = 0;
  for (int round = 0; round < 2000 && clean_rounds < 200; ++round) {
    const std::int64_t before = allocations;
    launch_all();
    clean_rounds = allocations == before ? clean_rounds + 1 : 0;
  }
  EXPECT_EQ(clean_rounds, 200);
  const std::int64_t before = allocations;
  const kiln::Stream stream(cpu);
  EXPECT_GT(allocations, before) << "the count misses the runtime's allocations";
}

TEST_F(Footprint, AMillionLaunchesDoNotGrowMemory) {
  constexpr int million = 1'000'000;
  auto prepared = cpu.prepare<add_repeatedly>();
  EXPECT_LT(growth_over(million, [&] { cpu.launch<add_repeatedly>(small, 1, total); }), noise);
  EXPECT_LT(growth_over(million, [&] { cpu.launch("add_repeatedly", small, 1, total); }), noise);
  EXPECT_LT(growth_over(million, [&] { prepared.launch(small, 1, total); }), noise);
  EXPECT_EQ(small[0], 3'300'000);
}

TEST_F(Footprint, SharedAndStreamedLaunchesDoNotGrowMemory) {
  EXPECT_LT(growth_over(50'000, [&] { cpu.launch<increment>(large); }), noise);
  kiln::Stream stream(cpu);
  const auto launch_batch = [&] {
    for (int launch = 0; launch < 100; ++launch) stream.launch<increment>(small);
    stream.wait();
  };
  EXPECT_LT(growth_over(2000, launch_batch), noise);
  EXPECT_EQ(small[0], 220'000);
}

}  // namespace
