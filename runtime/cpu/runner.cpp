#include "cpu/runner.hpp"

#include "cpu/boxes.hpp"
#include "cpu/settings.hpp"
#include "fail.hpp"
#include "host_shared_memory.hpp"
#include "ieee_mode.hpp"

#include <algorithm>
#include <memory>

namespace kiln::detail {
namespace {

struct alignas(block_alignment) Page {
  std::array<std::byte, std::size_t{48} << 10> bytes;
};

bool outgrows_the_cache(const Call& call) {
  // A launch of a few items over large buffers does not.
  constexpr std::int64_t most_bytes_per_item = 64;
  const std::size_t cache = cpu_settings().cache_bytes;
  if (volume(call.extent().size) < static_cast<std::int64_t>(cache) / most_bytes_per_item) return false;
  std::size_t bytes = 0;
  for (const Slot& slot : call.code().slots)
    if (slot.kind == SlotKind::buffer) bytes += call.read<RawSpan>(slot).size * slot.element_size;
  return bytes > cache + cache / 2;
}

/// Zero if any of them is too large for every box of the launch.
std::size_t bytes_of_tables(const Call& call) {
  const auto items = static_cast<std::size_t>(volume(call.extent().size));
  std::size_t total = 0;
  for (const Slot& slot : call.code().slots) {
    if (!slot.is_table) continue;
    const std::size_t length = call.read<RawSpan>(slot).size;
    if (length * slot.element_size > largest_table_bytes || length > items / items_for_each_table_element)
      return 0;
    total += round_up(length * slot.element_size, block_alignment);
  }
  return total;
}

}  // namespace

const CpuVariant& choose_variant(const KernelRegistrationInfo& info) {
  const auto variants = info.code->cpu;
  if (variants.empty())
    fail("cannot launch '", info.full_name,
         "' on the CPU: it was generated without that back end; add cpu to its BACKENDS or .backends");
  return *std::prev(
      std::ranges::upper_bound(variants, cpu_settings().instruction_set, {}, &CpuVariant::instruction_set));
}

Runner::Runner(const Call& call, Outcome& outcome)
    : call_(&call),
      outcome_(&outcome),
      variant_(&choose_variant(call.info())),
      table_bytes_(bytes_of_tables(call)),
      scratch_bytes_(variant_->scratch_bytes + launch_sized_bytes(call) + table_bytes_),
      streams_(outgrows_the_cache(call)) {}

void Runner::run(std::int64_t order, const Box& box) const {
  if (outcome_->has_failed()) return;
  // Large private arrays and tables go on the heap, since a worker's stack is small.
  Page on_stack;
  std::unique_ptr<Page[]> on_heap;
  if (scratch_bytes_ > sizeof on_stack)
    on_heap = std::make_unique_for_overwrite<Page[]>(scratch_bytes_ / sizeof(Page) + 1);
  auto* scratch = reinterpret_cast<std::byte*>(on_heap ? on_heap.get() : &on_stack);

  const IeeeMode mode;
  Partials partials = fresh_partials(call_->code());
  Failure failure{};
  variant_->entry(call_->block(), &call_->extent(), &box, scratch, partials.data(), &failure,
                  streams_ ? 1 : 0);
  outcome_->record(order, partials, failure);
}

}  // namespace kiln::detail
