#include "cuda/launch.hpp"

#include "cuda/residence.hpp"
#include "cuda/staging.hpp"
#include "fail.hpp"
#include "reduction.hpp"
#include "rounding.hpp"

#include <algorithm>
#include <ranges>
#include <vector>

namespace kiln::cuda {
namespace {

using detail::Call;
using detail::CudaArgument;
using detail::RawSpan;
using detail::Slot;
using detail::SlotKind;

template <class T>
using Few = boost::container::small_vector<T, 24>;

/// What stands for a slot on the GPU.
struct Binding {
  const Slot* slot;
  std::span<std::byte> memory = {};  ///< The caller's.
  bool is_in_place = false;
  CUdeviceptr address = 0;  ///< Of a buffer's elements, or of a reduction's partials.
  unsigned long long length = 0;
  unsigned shared_offset = 0;

  [[nodiscard]] bool is_staged() const {
    return slot->kind == SlotKind::buffer && !is_in_place && !memory.empty();
  }
};

class Launch {
 public:
  Launch(const Call& call, const Launchable& launchable, const Lane& lane)
      : call_(call), launchable_(launchable), lane_(lane) {
    for (const Slot& slot : call.code().slots) {
      Binding& binding = bindings_.emplace_back(Binding{&slot});
      if (slot.kind == SlotKind::scalar) continue;
      binding.memory = memory_of(call, slot);
      binding.is_in_place = is_in_place(call, slot, gpu_.name, gpu_.ordinal);
      if (binding.is_in_place) binding.address = device_address(binding.memory.data());
      if (has_length(slot.kind)) binding.length = call.read<RawSpan>(slot).size;
      if (slot.kind == SlotKind::shared) place_in_shared_memory(binding);
      if (is_reduction(slot.kind)) place_partials(binding);
      needs_memory_ |= is_reduction(slot.kind) || binding.is_staged();
    }
    if (shared_bytes_ == 0 && !call.code().uses_groups) return;
    const LaunchConfig config{.grid = {}, .block = as_dim(geometry_.block), .shared_bytes = shared_bytes_};
    if (const auto valid = validate_launch_config(config, gpu_.limits, kernel_); !valid) refuse(valid.reason);
  }

  void run(FailureLog& failures) {
    if (!needs_memory_) return queue_grids(failures.record_for(call_), 0);
    std::vector<std::byte> partials;  // Outlives the memory below, which waits for copies if it must.
    const bool counts_blocks = launchable_.inside && partials_bytes_ != 0;
    const Scratch gpu_partials(lane_, partials_bytes_ + (counts_blocks ? sizeof(unsigned) : 0));
    const CUdeviceptr counter = gpu_partials.address() + partials_bytes_;
    if (counts_blocks) lane_.clear(counter, sizeof(unsigned));
    const Staging staging(lane_, staged_ranges([](const Slot&) { return true; }));
    bind_addresses(staging, gpu_partials.address());
    const CUdeviceptr failure = failures.record_for(call_);
    queue_grids(failure, counter);

    auto reductions =
        std::views::filter(bindings_, [](const Binding& one) { return is_reduction(one.slot->kind); });
    if (counts_blocks && staging.empty() && failure == 0 &&
        std::ranges::all_of(reductions, &Binding::is_in_place)) {
      for (const Binding& one : reductions)
        lane_.copy(one.address, device_address(one.memory.data()), one.memory.size());
      return;
    }
    staging.copy_back(staged_ranges([](const Slot& slot) { return !slot.is_read_only; }));
    const std::size_t count = counts_blocks ? 1 : geometry_.block_count();
    const std::size_t each = count * sizeof(std::uint64_t);
    partials.resize(each * std::ranges::distance(reductions));
    for (std::size_t next = 0; const Binding& one : reductions)
      if (count != 0) lane_.download(one.address, &partials[each * next++], count * one.slot->element_size);
    if (!failures.collect()) return;
    for (std::size_t next = 0; const Binding& one : reductions)
      write_result(one, partials.data() + each * next++, count);
  }

 private:
  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    detail::fail("cannot launch '", call_.info().full_name, "' on ", gpu_.name, ": ", parts...);
  }

  void place_in_shared_memory(Binding& binding) {
    const Slot& slot = *binding.slot;
    const std::size_t limit = gpu_.limits.shared_memory_per_block_optin;
    if (binding.length > limit / slot.element_size)
      refuse("'", slot.name, "' asks for ", binding.length, " elements of ", slot.element_size,
             " bytes, past the limit of ", limit, " bytes of shared memory for a group");
    binding.shared_offset =
        detail::round_up(std::int64_t(shared_bytes_), std::int64_t(slot.element_alignment));
    shared_bytes_ = binding.shared_offset + binding.length * slot.element_size;
  }

  /// Leaves an offset in `address`, until there is memory to add it to.
  void place_partials(Binding& binding) {
    constexpr std::int64_t widest = sizeof(std::uint64_t);
    constexpr std::int64_t most_blocks = std::int64_t{1} << 40;
    const std::int64_t blocks = geometry_.block_count();
    if (blocks > most_blocks) refuse("no memory holds the partial results of ", blocks, " blocks");
    binding.address = partials_bytes_;
    partials_bytes_ += detail::round_up(blocks * std::int64_t(binding.slot->element_size), widest);
  }

  template <class Filter>
  [[nodiscard]] HostRanges staged_ranges(const Filter& is_wanted) const {
    HostRanges ranges;
    if (geometry_.block_count() == 0) return ranges;
    for (const Binding& binding : bindings_)
      if (binding.is_staged() && is_wanted(*binding.slot)) ranges.push_back(binding.memory);
    return ranges;
  }

  void bind_addresses(const Staging& staging, CUdeviceptr partials) {
    for (Binding& binding : bindings_) {
      if (is_reduction(binding.slot->kind)) {
        binding.address += partials;
      } else if (binding.is_staged() && !staging.empty()) {
        binding.address = staging.address_of(binding.memory.data());
      }
    }
  }

  [[nodiscard]] const void* value_of(const Binding& binding) const {
    switch (binding.slot->kind) {
      case SlotKind::scalar: return call_.block() + binding.slot->offset;
      case SlotKind::shared: return &binding.shared_offset;
      default: return &binding.address;
    }
  }

  void queue_grids(CUdeviceptr failure, CUdeviceptr counter) const {
    geometry_.for_each_grid(gpu_.limits, [&](const Size3& first_block, const Size3& grid) {
      const auto value = [&](CudaArgument argument) -> const void* {
        switch (argument.kind) {
          case CudaArgument::Kind::slot: return value_of(bindings_[argument.index]);
          case CudaArgument::Kind::length: return &bindings_[argument.index].length;
          case CudaArgument::Kind::extent: return &call_.extent().size[argument.index];
          case CudaArgument::Kind::origin: return &call_.extent().origin[argument.index];
          case CudaArgument::Kind::first_block: return &first_block[argument.index];
          case CudaArgument::Kind::inside_begin: return &launchable_.inside->begin[argument.index];
          case CudaArgument::Kind::inside_end: return &launchable_.inside->end[argument.index];
          case CudaArgument::Kind::counter: return &counter;
          case CudaArgument::Kind::failure: break;
        }
        return &failure;
      };
      Few<void*> values;
      for (const CudaArgument argument : launchable_.arguments)
        values.push_back(const_cast<void*>(value(argument)));
      // A list that is too short then fails at once, and does not pass stray memory.
      values.push_back(nullptr);
      const Size3& block = geometry_.block;
      const CUresult result =
          api().launch.attempt(kernel_.function_handle, grid[0], grid[1], grid[2], block[0], block[1],
                               block[2], shared_bytes_, lane_.stream, values.data(), nullptr);
      if (result != CUDA_SUCCESS) refuse(api().library.explain(result));
    });
  }

  void write_result(const Binding& reduction, const std::byte* partials, std::size_t count) const {
    const Slot& slot = *reduction.slot;
    std::uint64_t result = 0;
    fold_partials(slot, partials, count, slot.element_size, &result);
    if (reduction.is_in_place) {
      lane_.upload(&result, device_address(reduction.memory.data()), slot.element_size);
      lane_.synchronize();
    } else {
      std::memcpy(reduction.memory.data(), &result, slot.element_size);
    }
  }

  const Call& call_;
  const Launchable& launchable_;
  const CompiledKernel& kernel_ = launchable_.kernel;
  const Lane& lane_;
  const GpuProperties& gpu_ = lane_.context.gpu();
  const Geometry& geometry_ = launchable_.geometry;
  Few<Binding> bindings_;
  std::size_t shared_bytes_ = 0;
  std::size_t partials_bytes_ = 0;
  bool needs_memory_ = false;
};

}  // namespace

void launch(const Call& call, const Launchable& launchable, const Lane& lane, FailureLog& failures) {
  Launch(call, launchable, lane).run(failures);
}

}  // namespace kiln::cuda
