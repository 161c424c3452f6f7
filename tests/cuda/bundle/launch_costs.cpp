// What a launch costs on the current device, from one element to many.
#include <kiln/kiln.hpp>

#include "../kernels.hpp"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <stdexcept>
#include <vector>

namespace {

using kiln::Buffer;
using kiln::Device;

/// `launch_and_wait` adds one to each value, `launches` times.
template <class Values, class Launch>
void measure(benchmark::State& state, Values& values, int launches, const Launch& launch_and_wait) {
  launch_and_wait();
  while (state.KeepRunningBatch(launches)) launch_and_wait();
  state.SetBytesProcessed(state.iterations() * state.range() * 2 * std::int64_t{sizeof(int)});
  std::vector<int> result(values.size());
  kiln::copy(values, result);
  if (std::ranges::count(result, state.iterations() + launches) != state.range())
    throw std::logic_error("a launch gave a wrong result");
}

void on_a_buffer(benchmark::State& state) {
  Buffer<int> values(Device::current(), state.range());
  measure(state, values, 1, [&] { kiln::launch<add>(values, 1); });
}

void on_host_memory(benchmark::State& state) {
  std::vector<int> values(state.range());
  measure(state, values, 1, [&] { kiln::launch<add>(values, 1); });
}

void in_a_stream(benchmark::State& state) {
  constexpr int launches = 100;
  Buffer<int> values(Device::current(), state.range());
  kiln::Stream stream(Device::current());
  measure(state, values, launches, [&] {
    for (int launch = 0; launch < launches; ++launch) stream.launch<add>(values, 1);
    stream.wait();
  });
}

BENCHMARK(on_a_buffer)->Arg(1)->Arg(1 << 26)->UseRealTime();
BENCHMARK(on_host_memory)->Arg(1)->Arg(1 << 24)->UseRealTime();
BENCHMARK(in_a_stream)->Arg(1)->Arg(1 << 20)->UseRealTime();

}  // namespace

BENCHMARK_MAIN();
