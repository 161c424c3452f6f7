#include "cuda/pinned.hpp"

#include "cpu/team.hpp"
#include "rounding.hpp"

#include <cstring>
#include <mutex>
#include <vector>

namespace kiln::cuda {
namespace {

constexpr std::size_t chunk_bytes = std::size_t{4} << 20;
constexpr std::size_t fewest_bytes = std::size_t{1} << 20;

void copy_in_parallel(const std::byte* from, std::byte* to, std::size_t bytes) {
  constexpr std::size_t piece_bytes = std::size_t{128} << 10;
  constexpr detail::Nanoseconds per_byte{0.1F};
  const auto copy_piece = [=](std::size_t start) {
    std::memcpy(to + start, from + start, std::min(piece_bytes, bytes - start));
  };
  const auto run = [](const void* copy, std::int64_t piece) {
    (*static_cast<decltype(&copy_piece)>(copy))(piece* piece_bytes);
  };
  detail::run_in_parallel({run, &copy_piece, &copy_piece, 0,
                           detail::divide_up(std::int64_t(bytes), piece_bytes), per_byte * bytes});
}

bool is_pinned(const void* address) {
  unsigned type = 0;
  CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  void* value = &type;
  api().get_pointer_attributes(1, &attribute, &value, device_address(address));
  return type == CU_MEMORYTYPE_HOST;
}

/// Two chunks, so that the host fills or empties one while the other is on the bus. They are kept for reuse.
class Chunks {
 public:
  Chunks(const Lane& lane, std::span<const std::byte> host) : lane_(lane) {
    if (host.size() < fewest_bytes || is_pinned(host.data())) return;
    const std::scoped_lock lock(mutex);
    if (!spare().empty()) {
      memory_ = spare().back();
      spare().pop_back();
    } else if (api().allocate_pinned.attempt(&memory_, 2 * chunk_bytes, CU_MEMHOSTALLOC_PORTABLE) !=
               CUDA_SUCCESS) {
      memory_ = nullptr;
    }
  }

  Chunks(const Chunks&) = delete;
  Chunks& operator=(const Chunks&) = delete;

  ~Chunks() {
    if (memory_ == nullptr) return;
    ignoring_errors([&] { lane_.synchronize(); });
    const std::scoped_lock lock(mutex);
    spare().push_back(memory_);
  }

  explicit operator bool() const { return memory_ != nullptr; }
  [[nodiscard]] std::byte* at(std::size_t offset) const {
    return static_cast<std::byte*>(memory_) + offset % (2 * chunk_bytes);
  }

 private:
  static std::vector<void*>& spare() {
    static auto& all = *new std::vector<void*>;
    return all;
  }

  static inline std::mutex mutex;
  const Lane& lane_;
  void* memory_ = nullptr;
};

}  // namespace

void upload_pageable(const Lane& lane, std::span<const std::byte> from, CUdeviceptr to) {
  const Chunks chunks(lane, from);
  if (!chunks) return lane.upload(from.data(), to, from.size());
  // Work that is still in the lane may be what fills the source.
  lane.synchronize();
  for (std::size_t done = 0; done < from.size(); done += chunk_bytes) {
    const std::size_t bytes = std::min(chunk_bytes, from.size() - done);
    copy_in_parallel(&from[done], chunks.at(done), bytes);
    lane.synchronize();
    lane.upload(chunks.at(done), to + done, bytes);
  }
}

void download_pageable(const Lane& lane, CUdeviceptr from, std::span<std::byte> to) {
  const Chunks chunks(lane, to);
  if (!chunks) return lane.download(from, to.data(), to.size());
  const auto bytes_at = [&](std::size_t done) { return std::min(chunk_bytes, to.size() - done); };
  lane.download(from, chunks.at(0), bytes_at(0));
  for (std::size_t done = 0; done < to.size(); done += chunk_bytes) {
    lane.synchronize();
    if (const std::size_t next = done + chunk_bytes; next < to.size())
      lane.download(from + next, chunks.at(next), bytes_at(next));
    copy_in_parallel(chunks.at(done), &to[done], bytes_at(done));
  }
}

}  // namespace kiln::cuda
