#pragma once

#include "cuda/lane.hpp"

#include <boost/container/small_vector.hpp>

#include <cstddef>
#include <span>

namespace kiln::cuda {

using HostRanges = boost::container::small_vector<std::span<std::byte>, 8>;

/// A copy on the GPU of the host memory of one launch. Ranges that overlap become one, so that the
/// kernel sees the one memory that they are.
class Staging {
 public:
  /// Queues the upload of all ranges: what a kernel does not write must come back as it was.
  Staging(const Lane& lane, HostRanges ranges);

  [[nodiscard]] bool empty() const { return regions_.empty(); }
  /// Of a byte within the ranges.
  [[nodiscard]] CUdeviceptr address_of(const std::byte* host) const;
  /// Queues the download of parts of the ranges, and of nothing between them.
  void copy_back(HostRanges written) const;

 private:
  struct Region {
    std::span<std::byte> host;
    std::size_t offset;  ///< Within `memory_`.
  };
  using Regions = boost::container::small_vector<Region, 8>;

  static Regions lay_out(const HostRanges& ranges);

  Lane lane_;
  Regions regions_;
  Scratch memory_;
};

}  // namespace kiln::cuda
