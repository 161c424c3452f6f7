// Work runs as late as CUDA's ordering rules allow, so that a missing wait gives a wrong result.
#include "machine.hpp"

#include <algorithm>
#include <utility>

namespace stand_in {
namespace {

CUstream_st& resolve(CUstream stream) {
  CUctx_st& gpu = current();
  if (stream == nullptr || stream == CU_STREAM_LEGACY) return gpu.legacy_stream;
  if (stream == CU_STREAM_PER_THREAD) {
    CUstream& own = gpu.per_thread_streams[std::this_thread::get_id()];
    if (own == nullptr) own = &gpu.streams.emplace_back(CUstream_st{&gpu, true});
    return *own;
  }
  require(std::ranges::any_of(gpu.streams, [&](const CUstream_st& live) { return &live == stream; }),
          CUDA_ERROR_INVALID_HANDLE, "the stream is not one of the current context");
  return *stream;
}

void finish(CUstream_st& stream) {
  CUresult& fault = stream.context->fault;
  try {
    for (const auto& work : std::exchange(stream.pending, {}))
      if (fault == CUDA_SUCCESS) work();
  } catch (const Refusal& refusal) {
    fault = refusal.error;
  }
}

/// The legacy stream and the blocking streams wait for each other.
void finish_what_precedes(const CUstream_st& stream) {
  CUctx_st& gpu = *stream.context;
  if (stream.is_blocking) finish(gpu.legacy_stream);
  if (&stream != &gpu.legacy_stream) return;
  for (CUstream_st& other : gpu.streams)
    if (other.is_blocking) finish(other);
}

void report_fault(const CUctx_st& gpu) {
  if (gpu.fault != CUDA_SUCCESS) throw Refusal{gpu.fault};
}

}  // namespace

void enqueue(CUstream stream, std::function<void()> work) {
  CUstream_st& queue = resolve(stream);
  finish_what_precedes(queue);
  queue.pending.push_back(std::move(work));
}

void finish_all_work(CUctx_st& gpu) {
  finish(gpu.legacy_stream);
  std::ranges::for_each(gpu.streams, finish);
  report_fault(gpu);
}

}  // namespace stand_in

using namespace stand_in;

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return serve(__func__, Needs::context, [&] {
    *stream = &current().streams.emplace_back(CUstream_st{&current(), flags != CU_STREAM_NON_BLOCKING});
    ++machine().resources.streams;
  });
}

CUresult cuStreamDestroy(CUstream stream) {
  return serve(__func__, Needs::context, [&] {
    finish(resolve(stream));
    current().streams.remove_if([&](const CUstream_st& live) { return &live == stream; });
    --machine().resources.streams;
  });
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return serve(__func__, Needs::context, [&] {
    const bool is_special = stream == nullptr || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
    *context = is_special ? &current() : stream->context;
  });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return serve(__func__, Needs::context, [&] {
    CUstream_st& queue = resolve(stream);
    if (!queue.is_blocking) finish_what_precedes(queue);
    finish(queue);
    report_fault(current());
  });
}
