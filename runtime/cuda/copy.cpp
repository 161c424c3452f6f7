// kiln::copy, where either side is a GPU's.
#include "cuda/gpu.hpp"
#include "cuda/gpus.hpp"
#include "cuda/pinned.hpp"
#include "cuda/residence.hpp"

#include <algorithm>

namespace kiln::cuda {
namespace {

/// Null for host memory.
const Context* context_holding(const void* address) {
  const auto residence = residence_of(address);
  return residence ? &Gpu::of(gpu(residence->ordinal)).context() : nullptr;
}

void move_within(const Lane& lane, CUdeviceptr from, CUdeviceptr to, std::size_t bytes) {
  if (std::max(from, to) - std::min(from, to) >= bytes) return lane.copy(from, to, bytes);
  const Scratch between(lane, bytes);
  lane.copy(from, between.address(), bytes);
  lane.copy(between.address(), to, bytes);
}

/// Orders the copy after the program's own default-stream work on the GPU that is not copying.
void wait_for_default_stream(const Context& context) {
  const Context::Scope scope(context);
  Lane{context, CU_STREAM_LEGACY}.synchronize();
}

void copy_between(const Context* source, const void* from, const Context* target, void* to,
                  std::size_t bytes) {
  const Lane lane{target != nullptr ? *target : *source};
  const Context::Scope scope(lane.context);
  if (source == nullptr) {
    upload_pageable(lane, {static_cast<const std::byte*>(from), bytes}, device_address(to));
  } else if (target == nullptr) {
    download_pageable(lane, device_address(from), {static_cast<std::byte*>(to), bytes});
  } else if (source == target) {
    move_within(lane, device_address(from), device_address(to), bytes);
  } else {
    wait_for_default_stream(*source);
    api().copy_between(device_address(to), target->handle(), device_address(from), source->handle(), bytes,
                       lane.stream);
  }
  lane.synchronize();
}

std::string_view name_of(const Context* context) {
  return context != nullptr ? std::string_view(context->gpu().name) : "host";
}

}  // namespace

bool copy_if_on_gpu(const void* from, void* to, std::size_t bytes) {
  const Context* source = context_holding(from);
  const Context* target = context_holding(to);
  if (source == nullptr && target == nullptr) return false;
  trace::record([&] { return trace::copy(name_of(source), name_of(target), bytes); },
                [&] { copy_between(source, from, target, to, bytes); });
  return true;
}

}  // namespace kiln::cuda
