#pragma once

#include <kiln/device.hpp>

#include <memory>
#include <string_view>
#include <utility>

struct CUstream_st;

#pragma GCC visibility push(default)
namespace kiln {

namespace detail {
class Queue;
}

/// Runs launches in order, without making the caller wait. Scalars are copied; buffers must outlive
/// `wait()`. A launch that is refused throws at once, and one that fails does not stop those after it.
class Stream {
 public:
  explicit Stream(Device device);
  /// Launches on a `cudaStream_t` or `CUstream` that stays the caller's, and must outlive the result.
  static Stream wrap(Device device, void* native);

  Stream(Stream&& other) noexcept;
  Stream& operator=(Stream&& other) noexcept;
  /// Waits, and drops any failure.
  ~Stream();

  template <auto Kernel, class... Arguments>
  [[gnu::visibility("hidden")]] void launch(Arguments&&... arguments) {
    submit(detail::Call::typed<Kernel>(std::forward<Arguments>(arguments)...));
  }

  template <class... Arguments>
  void launch(std::string_view name, Arguments&&... arguments) {
    submit(detail::Call::checked(registry().at(name), std::forward<Arguments>(arguments)...));
  }

  /// Returns when every launch so far has ended. Throws the first failure since the last wait.
  void wait();

  [[nodiscard]] Device device() const { return device_; }
  /// A `cudaStream_t`, which is also a `CUstream`; null on a device that is no GPU.
  [[nodiscard]] CUstream_st* native_handle() const;

 private:
  Stream(Device device, std::unique_ptr<detail::Queue> queue);
  [[nodiscard]] detail::Queue& queue() const;
  void submit(const detail::Call& call);

  Device device_;
  std::unique_ptr<detail::Queue> queue_;
};

}  // namespace kiln
#pragma GCC visibility pop
