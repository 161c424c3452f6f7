#include "cuda/gpu.hpp"

#include "cuda/gpu_queue.hpp"
#include "cuda/module.hpp"
#include "cuda/residence.hpp"
#include "fail.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>

namespace kiln::cuda {

using detail::Call;

namespace {

/// Describes the plain source's kernel, and owns it with all its variants.
struct Prepared : CompiledKernel {
  Prepared(const CompiledKernel& plain, std::unique_ptr<Program> all)
      : CompiledKernel(plain), program(std::move(all)) {}

  std::unique_ptr<Program> program;
};

}  // namespace

Gpu& Gpu::of(Device device) {
  if (device.backend() != Backend::cuda) detail::fail(device.name(), " is no CUDA device");
  return static_cast<Gpu&>(device.driver());
}

DeviceLimits DeviceLimits::of(Device device) { return Gpu::of(device).context().gpu().limits; }

Gpu::Gpu(const GpuProperties& properties)
    : DeviceDriver(properties.name, Backend::cuda),
      supplier_(properties.limits.compute_capability, driver_version()),
      context_(properties) {}

std::shared_ptr<const CompiledKernel> Gpu::compile(const KernelRegistrationInfo& info,
                                                   const CompilationOptions& options) const {
  return supplier_.get(info, options);
}

std::shared_ptr<const CompiledKernel> Gpu::load(CompiledKernel kernel, const CompilationOptions& options) {
  kernel.target_device = Device(*this);
  return load_module(context_, std::move(kernel), options);
}

std::shared_ptr<const CompiledKernel> Gpu::prepare(const KernelRegistrationInfo& info,
                                                   const CompilationOptions& options) {
  const Context::Scope scope(context_);
  auto program = std::make_unique<Program>(*this, info, options);
  const CompiledKernel& plain = program->load_all(info);
  return std::make_shared<Prepared>(plain, std::move(program));
}

Program& Gpu::program(const KernelRegistrationInfo& info) {
  const std::uint64_t hash = info.code->cuda_hash;
  auto& recent = recent_programs_[hash % recent_programs_.size()];
  if (auto* entry = recent.load(std::memory_order_acquire); entry != nullptr && entry->first == hash)
    return entry->second;
  const std::scoped_lock lock(programs_mutex_);
  auto& entry = *programs_.try_emplace(hash, *this, info, CompilationOptions{}).first;
  recent.store(&entry, std::memory_order_release);
  return entry.second;
}

void Gpu::run(const Call& call) {
  const Context::Scope scope(context_);
  run_and_wait(call, program(call.info()).choose(call));
}

void Gpu::run_prepared(const Call& call, const CompiledKernel& kernel) {
  const Context::Scope scope(context_);
  run_and_wait(call, static_cast<const Prepared&>(kernel).program->choose(call));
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
