#pragma once

#include <kiln/error.hpp>
#include <kiln/registry.hpp>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <functional>
#include <iostream>
#include <string>
#include <string_view>

/// Matches a callable that throws a kiln::Error whose message holds every one of `words`.
template <class... Words>
auto fails_with(const Words&... words) {
  return testing::ThrowsMessage<kiln::Error>(testing::AllOf(testing::HasSubstr(std::string(words))...));
}

/// Runs `body` in another process, made in GoogleTest's `style`, which must then exit normally.
inline void in_other_process(const char* style, const std::function<void()>& body) {
  const auto run_and_exit = [&] {
    body();
    const testing::TestResult& result = *testing::UnitTest::GetInstance()->current_test_info()->result();
    for (int index = 0; index < result.total_part_count(); ++index)
      std::cerr << result.GetTestPartResult(index);
    std::exit(result.Failed() ? 1 : 0);
  };
  GTEST_FLAG_SET(death_test_style, style);
  EXPECT_EXIT(run_and_exit(), testing::ExitedWithCode(0), "");
}

/// A new run of this program, which has loaded no library and read no variable yet.
inline void in_fresh_process(const std::function<void()>& body) { in_other_process("threadsafe", body); }

inline void in_forked_child(const std::function<void()>& body) { in_other_process("fast", body); }

/// A registry entry for CUDA-C that is written out in a test, and whose entry point is `name`.
inline kiln::KernelRegistrationInfo cuda_kernel(std::string_view name, std::string_view source) {
  kiln::KernelRegistrationInfo info{};
  info.name = info.full_name = info.cuda_entry_point = name;
  info.supported_backends = kiln::Backend::cuda;
  info.cuda_source = source;
  return info;
}

inline const kiln::KernelRegistrationInfo divide_kernel = cuda_kernel("divide", R"(
extern "C" __global__ void divide(float* values, float by, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) values[i] = values[i] / by;
})");

/// Uses 400 bytes of shared memory, 28 of constant memory and 2000 of local memory, in blocks of 96.
inline const kiln::KernelRegistrationInfo hoarding_kernel = cuda_kernel("hoard", R"(
__constant__ float table[7] = {1, 2, 3};
extern "C" __global__ void __launch_bounds__(96) hoard(float* values, int n) {
  __shared__ float tile[100];
  float own[500];
  for (int i = 0; i < n; ++i) own[i] = values[i];
  tile[threadIdx.x] = own[threadIdx.x] * table[n];
  __syncthreads();
  values[threadIdx.x] = tile[n];
})");
