#pragma once

#include "cuda/attempted.hpp"
#include "cuda/context.hpp"

#include <cstddef>
#include <exception>

namespace kiln::cuda {

/// A stream of one context, which must be current. Work is only queued, until `synchronize`.
struct Lane {
  const Context& context;
  /// By default the calling thread's own: threads do not wait for each other, yet work is ordered with
  /// what the program does in the legacy default stream.
  CUstream stream = CU_STREAM_PER_THREAD;

  void upload(const void* from, CUdeviceptr to, std::size_t bytes) const {
    api().upload(to, from, bytes, stream);
  }
  void download(CUdeviceptr from, void* to, std::size_t bytes) const {
    api().download(to, from, bytes, stream);
  }
  /// The ranges may not overlap.
  void copy(CUdeviceptr from, CUdeviceptr to, std::size_t bytes) const {
    api().copy_within(to, from, bytes, stream);
  }
  void clear(CUdeviceptr memory, std::size_t bytes) const { api().set_bytes(memory, 0, bytes, stream); }
  void synchronize() const { api().synchronize_stream(stream); }
};

/// GPU memory for the work of one lane, freed behind that work.
class Scratch {
 public:
  /// No bytes cost nothing.
  Scratch(const Lane& lane, std::size_t bytes)
      : lane_(lane), memory_(bytes == 0 ? 0 : lane.context.allocate(bytes, lane.stream)) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    if (memory_ == 0) return;
    // The host memory of a copy that is still queued may be gone once the exception is caught.
    if (std::uncaught_exceptions() != 0) ignoring_errors([&] { lane_.synchronize(); });
    ignoring_errors([&] { lane_.context.free(memory_, lane_.stream); });
  }

  [[nodiscard]] CUdeviceptr address() const { return memory_; }
  /// Leaves the memory for the caller to free.
  void release() { memory_ = 0; }

 private:
  Lane lane_;
  CUdeviceptr memory_;
};

}  // namespace kiln::cuda
