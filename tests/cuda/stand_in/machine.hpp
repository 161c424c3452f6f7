// The stand-in's state, and the way in to it.
#pragma once

#include "stand_in.hpp"

#include <deque>
#include <functional>
#include <list>
#include <map>
#include <string_view>
#include <thread>

struct CUstream_st {
  CUcontext context;
  bool is_blocking;
  std::deque<std::function<void()>> pending = {};
};

/// A GPU and its primary context.
struct CUctx_st {
  int ordinal = 0;
  int architecture = 0;
  bool is_retained = false;
  CUresult fault = CUDA_SUCCESS;
  std::size_t bytes_in_use = 0;
  CUstream_st legacy_stream = {this, false};
  std::list<CUstream_st> streams;
  std::map<std::thread::id, CUstream> per_thread_streams;
};

namespace stand_in {

struct Machine {
  std::deque<CUctx_st> gpus;
  std::map<std::string, CUresult, std::less<>> injected;
  bool faults_next_kernel = false;
  Resources resources;
  Totals totals;
};

Machine& machine();

struct Refusal {
  CUresult error;
};

/// A caller's mistake: says what it was, and makes the driver's function return `error`.
void require(bool condition, CUresult error, std::string_view otherwise);

enum class Needs : unsigned char { nothing, init, context };

/// Runs the body of a driver function, alone, once it has what it needs. A Refusal becomes its result.
CUresult serve(std::string_view function, Needs needs, const std::function<void()>& body);

/// This thread's; the last is current.
std::vector<CUcontext>& context_stack();
inline CUctx_st& current() { return *context_stack().back(); }

CUctx_st& gpu_at(CUdevice ordinal);
int attribute_of(const CUctx_st& gpu, CUdevice_attribute attribute);

/// `work` runs only when something waits for it. A Refusal from it ruins the context.
void enqueue(CUstream stream, std::function<void()> work);
void finish_all_work(CUctx_st& gpu);

/// Where the host can reach the bytes that `gpu` sees at `address`. Refuses any that are not allocated.
std::byte* backing_of(const CUctx_st& gpu, CUdeviceptr address, std::size_t bytes);

}  // namespace stand_in
