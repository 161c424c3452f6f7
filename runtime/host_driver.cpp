#include "host_driver.hpp"

#include <kiln/compiled_kernel.hpp>

#include "fail.hpp"
#include "host_queue.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace kiln::detail {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;
constexpr std::size_t cached_bytes = std::size_t{16} << 10;

}  // namespace

std::shared_ptr<const CompiledKernel> HostDriver::prepare(const KernelRegistrationInfo& info,
                                                          const CompilationOptions& /*options*/) {
  // The code was compiled with the program, so there is nothing to do but describe it.
  auto kernel = std::make_shared<CompiledKernel>();
  kernel->name = info.name;
  kernel->entry_point = info.full_name;
  kernel->architecture = architecture_of(info);
  kernel->target_device = Device(*this);
  kernel->compiled_at = std::chrono::system_clock::now();
  const KernelCode& code = *info.code;
  kernel->max_threads_per_block = code.group[0] * code.group[1] * code.group[2];
  kernel->required_shared_memory = kernel->attributes.shared_bytes = code.shared_bytes;
  return kernel;
}

std::unique_ptr<Queue> HostDriver::open_queue() { return open_host_queue(*this); }

std::unique_ptr<Queue> HostDriver::wrap_queue(CUstream_st* /*native*/) {
  fail("cannot wrap a CUDA stream for ", name(), ", which is no GPU");
}

std::byte* HostDriver::allocate(std::size_t bytes) {
  const bool is_large = bytes >= 2 * huge_page;
  void* memory = nullptr;
  if (posix_memalign(&memory, is_large ? huge_page : block_alignment, bytes) != 0)
    fail("out of memory: cannot allocate ", bytes, " bytes on ", name());
  if (is_large) madvise(memory, bytes, MADV_HUGEPAGE);
  return static_cast<std::byte*>(std::memset(memory, 0, bytes));
}

void HostDriver::release(std::span<std::byte> memory) noexcept { std::free(memory.data()); }

void HostDriver::fill(std::span<std::byte> memory, std::span<const std::byte> element) {
  // Doubles the filled prefix until it is long enough to copy fast, then repeats it.
  std::memmove(memory.data(), element.data(), element.size());
  std::size_t prefix = element.size();
  for (std::size_t done = prefix; done < memory.size();) {
    const std::size_t bytes = std::min(prefix, memory.size() - done);
    std::memcpy(memory.data() + done, memory.data(), bytes);
    done += bytes;
    if (prefix < cached_bytes) prefix = done;
  }
}

}  // namespace kiln::detail
