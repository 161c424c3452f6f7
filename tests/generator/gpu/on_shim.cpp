#include "on_shim.hpp"

#include "reduction.hpp"

#include <deque>

namespace printed {
namespace {

using namespace kiln::detail;
using kiln_shim::Argument;
using kiln_shim::ShimKernel;

class ShimLaunch {
 public:
  ShimLaunch(const Call& call, const CudaVariant* variant, const Box& inside)
      : call_(call), code_(call.code()), is_tuned_(variant != nullptr), inside_(inside) {
    constexpr std::array<ShimKernel::Size, 3> any_blocks = {{{96, 1, 1}, {16, 6, 1}, {4, 4, 2}}};
    const int tiled_threads = code_.has_reduction() ? usual_block_size : 32 * (1 + call.extent().size[0] % 8);
    for (int axis = 0; axis < 3 && call.info().is_parallel; ++axis) {
      block_[axis] = code_.uses_groups ? code_.group[axis] : any_blocks[call.info().dimensions - 1][axis];
      const bool is_tiled = is_tuned_ && variant->largest_block[0] != 0;
      if (is_tiled) block_[axis] = axis < 2 ? variant->block_of(tiled_threads)[axis] : 1;
      const std::int64_t items =
          std::int64_t{block_[axis]} * (is_tuned_ && axis < 2 ? variant->items[axis] : 1);
      grid_[axis] = (call.extent().size[axis] + items - 1) / items;
    }
    for (const CudaArgument& argument : is_tuned_ ? variant->arguments : code_.cuda_arguments)
      arguments_.push_back(pass(argument));
  }

  Failure run(const ShimKernel& kernel) {
    const std::int64_t step = is_tuned_ ? grid_[0] : 2;
    for (first_block_[0] = 0; first_block_[0] < grid_[0]; first_block_[0] += step) {
      const auto columns = static_cast<unsigned>(std::min(step, grid_[0] - first_block_[0]));
      kernel.launch({columns, grid_[1], grid_[2]}, block_, shared_bytes_, arguments_);
    }
    for (const auto& [slot, partials] : reductions_)
      fold_partials(*slot, partials.data(), is_tuned_ ? 1 : partials.size(), slot->element_size,
                    call_.read<void*>(*slot));
    return failure_;
  }

 private:
  template <class T>
  Argument keep(T value) {
    return Argument::of(*new (&kept_.emplace_back()) T(value));
  }

  Argument pass(const Slot& slot) {
    if (slot.kind == SlotKind::scalar)
      return {call_.block() + slot.offset, slot.element_size, slot.element_alignment, false};
    if (slot.kind == SlotKind::buffer) return keep(call_.read<RawSpan>(slot).data);
    if (is_reduction(slot.kind))
      return keep(reductions_.emplace_back(&slot, std::size_t{grid_[0]} * grid_[1] * grid_[2]).second.data());
    const unsigned offset = shared_bytes_ + block_alignment - shared_bytes_ % block_alignment;
    shared_bytes_ = offset + call_.read<RawSpan>(slot).size * slot.element_size;
    return keep(offset);
  }

  Argument pass(const CudaArgument& argument) {
    switch (argument.kind) {
      case CudaArgument::Kind::slot: return pass(code_.slots[argument.index]);
      case CudaArgument::Kind::length: return keep(call_.read<RawSpan>(code_.slots[argument.index]).size);
      case CudaArgument::Kind::extent: return Argument::of(call_.extent().size[argument.index]);
      case CudaArgument::Kind::origin: return Argument::of(call_.extent().origin[argument.index]);
      case CudaArgument::Kind::first_block: return Argument::of(first_block_[argument.index]);
      case CudaArgument::Kind::inside_begin: return Argument::of(inside_.begin[argument.index]);
      case CudaArgument::Kind::inside_end: return Argument::of(inside_.end[argument.index]);
      case CudaArgument::Kind::counter: return keep(&finished_blocks_);
      default: return keep(&failure_);
    }
  }

  const Call& call_;
  const KernelCode& code_;
  bool is_tuned_;
  Box inside_;
  unsigned finished_blocks_ = 0;
  ShimKernel::Size block_ = {1, 1, 1}, grid_ = {1, 1, 1};
  std::array<std::int64_t, 3> first_block_{};
  unsigned shared_bytes_ = 0;
  Failure failure_{};
  std::deque<std::uint64_t> kept_;
  std::deque<std::pair<const Slot*, std::vector<std::uint64_t>>> reductions_;
  std::vector<Argument> arguments_;
};

}  // namespace

Failure run_on_shim(const ShimKernel& kernel, const Call& call) {
  return ShimLaunch(call, nullptr, {}).run(kernel);
}

std::optional<Failure> run_on_shim(const ShimKernel& kernel, const CudaVariant& variant, const Call& call) {
  Box inside{};
  if (std::ranges::count(call.extent().size, 0) != 0 || !variant.plan(call.block(), &call.extent(), &inside))
    return std::nullopt;
  return ShimLaunch(call, &variant, inside).run(kernel);
}

Failure run_on_shim(Dialect dialect, const Call& call) {
  const kiln::KernelRegistrationInfo& info = call.info();
  return run_on_shim(
      {dialect, dialect == Dialect::cuda ? info.cuda_source : info.metal_source, info.cuda_entry_point},
      call);
}

}  // namespace printed
