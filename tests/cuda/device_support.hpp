#pragma once

#include <kiln/cuda.hpp>
#include <kiln/kiln.hpp>

#include "support.hpp"

#include <cuda.h>

#include <bit>
#include <vector>

#define ASSERT_CUDA(call) ASSERT_EQ(call, CUDA_SUCCESS)
#define EXPECT_CUDA(call) EXPECT_EQ(call, CUDA_SUCCESS)

template <class Range>
auto on_host(const Range& range) {
  std::vector<std::remove_const_t<typename Range::value_type>> copy(range.size());
  kiln::copy(range, copy);
  return copy;
}

/// Plays a program that has CUDA code of its own, in the primary context of the first GPU.
class OwnCuda {
 public:
  OwnCuda() {
    EXPECT_CUDA(cuInit(0));
    EXPECT_CUDA(cuDevicePrimaryCtxRetain(&context_, 0));
    EXPECT_CUDA(cuCtxPushCurrent(context_));
  }
  OwnCuda(const OwnCuda&) = delete;
  OwnCuda& operator=(const OwnCuda&) = delete;
  ~OwnCuda() {
    for (const CUdeviceptr address : allocations_) EXPECT_CUDA(cuMemFree(address));
    CUcontext popped = nullptr;
    EXPECT_CUDA(cuCtxPopCurrent(&popped));
    EXPECT_EQ(popped, context_);
  }

  template <class T>
  std::span<T> allocate(std::size_t count) {
    EXPECT_CUDA(cuMemAlloc(&allocations_.emplace_back(), count * sizeof(T)));
    return latest<T>(count);
  }

  template <class T>
  std::span<T> allocate_managed(std::size_t count) {
    EXPECT_CUDA(cuMemAllocManaged(&allocations_.emplace_back(), count * sizeof(T), CU_MEM_ATTACH_GLOBAL));
    return latest<T>(count);
  }

  /// Queues the work in `stream`, and does not wait for it.
  static void fill(std::span<int> memory, int value, CUstream stream) {
    EXPECT_CUDA(cuMemsetD32Async(reinterpret_cast<CUdeviceptr>(memory.data()), value, memory.size(), stream));
  }

 private:
  template <class T>
  std::span<T> latest(std::size_t count) {
    return {std::bit_cast<T*>(allocations_.back()), count};
  }

  CUcontext context_ = nullptr;
  std::vector<CUdeviceptr> allocations_;
};
