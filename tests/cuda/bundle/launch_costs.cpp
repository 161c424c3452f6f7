// What a launch costs on the current device, from one element to many.
#include <kiln/kiln.hpp>

#include "../kernels.hpp"

#include <kiln/compiled_kernel.hpp>

#include <benchmark/benchmark.h>
#include <cudaTypedefs.h>
#include <dlfcn.h>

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

/// The host's time to queue a launch, without the wait for it.
template <class Launch>
void measure_queueing(benchmark::State& state, kiln::Stream& stream, const Launch& launch) {
  constexpr int launches = 200;
  launch();
  stream.wait();
  while (state.KeepRunningBatch(launches)) {
    for (int done = 0; done < launches; ++done) launch();
    state.PauseTiming();
    stream.wait();
    state.ResumeTiming();
  }
}

void queue_through_kiln(benchmark::State& state) {
  Buffer<int> values(Device::cuda(), 1);
  kiln::Stream stream(Device::cuda());
  measure_queueing(state, stream, [&] { stream.launch<add>(values, 1); });
}

void queue_bare(benchmark::State& state) {
  Buffer<int> values(Device::cuda(), 1);
  kiln::Stream stream(Device::cuda());
  const auto prepared = Device::cuda().prepare<add>();
  void* driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  const auto find = [&]<class Function>(Function* /*type*/, const char* name) {
    return reinterpret_cast<Function*>(dlsym(driver, name));
  };
  auto* launch = find(PFN_cuLaunchKernel_v4000{}, "cuLaunchKernel");
  CUcontext context = nullptr;
  find(PFN_cuDevicePrimaryCtxRetain_v7000{}, "cuDevicePrimaryCtxRetain")(&context, 0);
  find(PFN_cuCtxPushCurrent_v4000{}, "cuCtxPushCurrent_v2")(context);
  int* data = values.span().data();
  int amount = 1;
  long long one = 1, zero = 0;
  std::array<void*, 7> arguments = {static_cast<void*>(&data), &amount, &one, &zero, &zero, &one, nullptr};
  auto* function = prepared.kernel()->function_handle;
  auto* handle = stream.native_handle();
  measure_queueing(state, stream, [&] {
    if (launch(function, 1, 1, 1, 256, 1, 1, 0, handle, arguments.data(), nullptr) != CUDA_SUCCESS)
      throw std::runtime_error("cuLaunchKernel failed");
  });
  find(PFN_cuCtxPopCurrent_v4000{}, "cuCtxPopCurrent_v2")(&context);
}

BENCHMARK(queue_through_kiln)->Iterations(20'000)->UseRealTime();
BENCHMARK(queue_bare)->Iterations(20'000)->UseRealTime();
BENCHMARK(on_a_buffer)->Arg(1)->Arg(1 << 26)->UseRealTime();
BENCHMARK(on_host_memory)->Arg(1)->Arg(1 << 24)->UseRealTime();
BENCHMARK(in_a_stream)->Arg(1)->Arg(1 << 20)->UseRealTime();

}  // namespace

BENCHMARK_MAIN();
