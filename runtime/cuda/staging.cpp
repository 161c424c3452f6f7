#include "cuda/staging.hpp"

#include "cuda/pinned.hpp"
#include "trace/trace.hpp"

#include <algorithm>
#include <utility>

namespace kiln::cuda {
namespace {

const std::byte* start_of(std::span<std::byte> range) { return range.data(); }

/// In order of address, with those that overlap joined. Those that only touch stay apart: one may be
/// pinned and the other not, and a single copy cannot span both.
HostRanges merged(HostRanges ranges) {
  std::ranges::sort(ranges, {}, start_of);
  HostRanges joined;
  for (const std::span range : ranges) {
    if (joined.empty() || range.data() >= std::to_address(joined.back().end())) {
      joined.push_back(range);
    } else {
      joined.back() = {joined.back().data(),
                       std::max(std::to_address(joined.back().end()), std::to_address(range.end()))};
    }
  }
  return joined;
}

}  // namespace

Staging::Regions Staging::lay_out(const HostRanges& ranges) {
  constexpr std::size_t alignment = Context::allocation_alignment;
  Regions regions;
  std::size_t end = 0;
  for (const std::span range : ranges) {
    // Each keeps its place within a line, and with it the alignment of every element type that it holds.
    const std::size_t offset = end + (device_address(range.data()) - end) % alignment;
    regions.push_back({range, offset});
    end = offset + range.size();
  }
  return regions;
}

Staging::Staging(const Lane& lane, HostRanges ranges)
    : lane_(lane),
      regions_(lay_out(merged(std::move(ranges)))),
      memory_(lane, empty() ? 0 : regions_.back().offset + regions_.back().host.size()) {
  for (const Region& region : regions_) {
    trace::record([&] { return trace::copy("host", lane.context.gpu().name, region.host.size()); },
                  [&] { upload_pageable(lane_, region.host, memory_.address() + region.offset); });
  }
}

CUdeviceptr Staging::address_of(const std::byte* host) const {
  const Region& region = *std::prev(
      std::ranges::upper_bound(regions_, host, {}, [](const Region& next) { return start_of(next.host); }));
  return memory_.address() + region.offset + (host - region.host.data());
}

void Staging::copy_back(HostRanges written) const {
  for (const std::span range : merged(std::move(written))) {
    trace::record([&] { return trace::copy(lane_.context.gpu().name, "host", range.size()); },
                  [&] { download_pageable(lane_, address_of(range.data()), range); });
  }
}

}  // namespace kiln::cuda
