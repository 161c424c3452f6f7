#pragma once

#include "device_driver.hpp"

namespace kiln::detail {

/// A device whose memory is the host's.
class HostDriver : public DeviceDriver {
 public:
  explicit HostDriver(std::string name) : DeviceDriver(std::move(name), Backend::cpu) {}

  std::byte* allocate(std::size_t bytes) final;
  void release(std::span<std::byte> memory) noexcept final;
  void fill(std::span<std::byte> memory, std::span<const std::byte> element) final;
};

}  // namespace kiln::detail
