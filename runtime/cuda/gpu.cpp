#include "cuda/gpu.hpp"

#include "cuda/block_size.hpp"
#include "cuda/cache.hpp"
#include "cuda/find_nvrtc.hpp"
#include "cuda/gpu_queue.hpp"
#include "cuda/module.hpp"
#include "cuda/record.hpp"
#include "cuda/residence.hpp"
#include "fail.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>

namespace kiln::cuda {

using detail::Call;

Gpu& Gpu::of(Device device) {
  if (device.backend() != Backend::cuda) detail::fail(device.name(), " is no CUDA device");
  return static_cast<Gpu&>(device.driver());
}

DeviceLimits DeviceLimits::of(Device device) { return Gpu::of(device).context().gpu().limits; }

Gpu::Gpu(const GpuProperties& properties)
    : DeviceDriver(properties.name, Backend::cuda),
      nvrtc_(nvrtc_for(properties.limits.compute_capability, driver_version())),
      context_(properties) {}

std::shared_ptr<const CompiledKernel> Gpu::prepare(const KernelRegistrationInfo& info,
                                                   const CompilationOptions& options) {
  const Context::Scope scope(context_);
  CompiledKernel kernel = *cache().tiers().get({info, context_.gpu().limits.architecture, options, nvrtc_});
  kernel.target_device = Device(*this);
  return load_module(context_, std::move(kernel), options);
}

Launchable Gpu::launchable(const KernelRegistrationInfo& info) {
  const std::uint64_t key = hash_bytes(info.cuda_source);
  const auto view = [](const Loaded& loaded) { return Launchable{*loaded.kernel, loaded.block_size}; };
  {
    const std::shared_lock lock(loaded_mutex_);
    if (const auto found = loaded_.find(key); found != loaded_.end()) return view(found->second);
  }
  // Unlocked, so that one kernel's compilation holds up no other. The cache sees that it happens once.
  const auto kernel = prepare(info, {});
  const Loaded loaded{kernel, choose_block_size(*kernel, context_.gpu().limits).threads};
  const std::scoped_lock lock(loaded_mutex_);
  return view(loaded_.try_emplace(key, loaded).first->second);
}

void Gpu::run(const Call& call) {
  const Context::Scope scope(context_);
  run_and_wait(call, launchable(call.info()));
}

void Gpu::run_prepared(const Call& call, const CompiledKernel& kernel) {
  const Context::Scope scope(context_);
  run_and_wait(call, {kernel, choose_block_size(kernel, context_.gpu().limits).threads});
}

void Gpu::run_and_wait(const Call& call, const Launchable& launchable) const {
  const Lane lane{context_};
  FailureLog failures(lane, 1);
  launch(call, launchable, lane, failures);
  failures.collect();
  failures.rethrow_first();
}

std::unique_ptr<detail::Queue> Gpu::open_queue() { return open_gpu_queue(*this); }

std::unique_ptr<detail::Queue> Gpu::wrap_queue(CUstream native) { return wrap_gpu_queue(*this, native); }

std::byte* Gpu::allocate(std::size_t bytes) {
  const Context::Scope scope(context_);
  const Lane lane{context_};
  Scratch scratch(lane, bytes);
  lane.clear(scratch.address(), bytes);
  lane.synchronize();
  auto* memory = reinterpret_cast<std::byte*>(scratch.address());
  note_buffer({memory, bytes}, context_.gpu().ordinal);
  scratch.release();
  return memory;
}

void Gpu::release(std::span<std::byte> memory) noexcept {
  forget_buffer(memory);
  ignoring_errors([&] {
    const Context::Scope scope(context_);
    // The legacy stream waits for the others, so the memory is not reused under a launch that still runs.
    context_.free(device_address(memory.data()), CU_STREAM_LEGACY);
  });
}

void Gpu::fill(std::span<std::byte> memory, std::span<const std::byte> element) {
  const Context::Scope scope(context_);
  const Lane lane{context_};
  const CUdeviceptr start = device_address(memory.data());
  if (unsigned word = 0; element.size() == sizeof word) {
    std::memcpy(&word, element.data(), sizeof word);
    api().set_words(start, word, memory.size() / sizeof word, lane.stream);
  } else {
    lane.upload(element.data(), start, element.size());
    for (std::size_t done = element.size(); done < memory.size(); done *= 2)
      lane.copy(start, start + done, std::min(done, memory.size() - done));
  }
  lane.synchronize();
}

}  // namespace kiln::cuda
