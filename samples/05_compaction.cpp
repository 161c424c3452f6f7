// std::copy_if in parallel. Items of a group can add up their values, and a prefix sum over the groups'
// totals tells each kept element its place.
#include <kiln/kiln.hpp>

#include "sample.hpp"

#include <algorithm>
#include <iterator>
#include <random>

namespace {

constexpr int group_size = 256;

bool is_kept(int value) { return value % 3 == 0; }

KILN_KERNEL void mark(std::span<const int> values, std::span<int> marks) {
  const int i = kiln::thread_id().x;
  marks[i] = is_kept(values[i]) ? 1 : 0;
}

/// Items past the end return, and take no part in the sums.
KILN_KERNEL_WITH(.group = {group_size})
void scan_groups(std::span<int> values, std::span<int> totals) {
  const int i = kiln::thread_id().x;
  if (i >= std::ssize(values)) return;
  const int total = kiln::group_sum(values[i]);
  values[i] = kiln::group_exclusive_sum(values[i]);
  if (kiln::local_id().x == 0) totals[kiln::group_id().x] = total;
}

KILN_KERNEL void add_earlier_groups(std::span<int> values, std::span<const int> earlier) {
  const int i = kiln::thread_id().x;
  values[i] += earlier[i / group_size];
}

KILN_KERNEL void scatter(std::span<const int> values, std::span<const int> places, std::span<int> kept,
                         kiln::Sum<int> count) {
  const int i = kiln::thread_id().x;
  if (i >= std::ssize(values) || !is_kept(values[i])) return;
  kept[places[i]] = values[i];
  count.add(1);
}

void exclusive_scan(kiln::Buffer<int>& values) {
  kiln::Buffer<int> totals(values.device(), (values.size() + group_size - 1) / group_size);
  kiln::launch<scan_groups>(values, totals);
  if (totals.size() <= 1) return;
  exclusive_scan(totals);
  kiln::launch<add_earlier_groups>(values, totals);
}

bool lesson(const Arguments& /*arguments*/) {
  std::vector<int> values(1'000'003);
  std::ranges::generate(values, std::minstd_rand(1));
  kiln::Buffer<int> places(kiln::Device::current(), values.size());
  kiln::launch<mark>(values, places);
  exclusive_scan(places);
  std::vector<int> kept(values.size());
  int count = 0;
  kiln::launch<scatter>(values, places, kept, count);
  kept.resize(count);
  std::printf("Kept %d of %zu\n", count, values.size());

  std::vector<int> expected;
  std::copy_if(values.begin(), values.end(), std::back_inserter(expected), is_kept);
  return kept == expected;
}

}  // namespace

int main(int argc, char** argv) { return run_sample(argc, argv, lesson); }
