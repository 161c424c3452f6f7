// A test double for libcuda.so.1. It keeps device memory out of the host's reach, delays all work until
// something waits for it, checks launches against the PTX and the architecture, and injects errors. It
// runs a kernel by compiling its source for the host, so nothing that passes here has run on a GPU.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <string>
#include <vector>

namespace stand_in {

/// Read by cuInit.
struct Settings {
  std::vector<int> architectures = {90};  ///< One for each GPU.
  int driver_version = CUDA_VERSION;
  std::size_t memory_bytes = std::size_t{4} << 30;
  bool has_memory_pools = true;
};

Settings& settings();

/// What has been made and not yet given back.
struct Resources {
  int allocations = 0;
  int streams = 0;
  int modules = 0;

  friend bool operator==(const Resources&, const Resources&) = default;
};

struct Totals {
  int kernels_run = 0;
  std::size_t bytes_uploaded = 0;
  std::size_t bytes_downloaded = 0;
  std::size_t bytes_pinned = 0;
  std::string last_source;  ///< Of the latest kernel to run.
  std::size_t last_blocks = 0;
  int last_block_size = 0;
};

Resources resources();
Totals totals();
CUfunc_cache cache_preference(CUfunction function);

/// The next call of `function`, named without its version, does nothing but return `error`.
void fail_next(const std::string& function, CUresult error);
/// The next kernel to run ruins its context, as an illegal address does.
void fault_next_kernel();

}  // namespace stand_in
