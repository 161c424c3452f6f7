// Work that only the machine limits. The benchmark loads a build of it for each instruction set.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace bench {

/// An array, aligned to a cache line, and what a workload must do to each of its bytes.
struct Traffic {
  std::span<std::byte> bytes;
  bool is_read, is_written;
};

/// Streams through the arrays side by side, about `stretch` bytes at a time, and computes nothing.
/// With `bypass_cache`, the stores to arrays that are not read are non-temporal.
extern "C" void move_bytes(std::span<const Traffic> arrays, std::size_t stretch, bool bypass_cache);

/// Does `count` multiply-adds of floats, in registers and independent of each other.
extern "C" void multiply_and_add(std::int64_t count);

}  // namespace bench
