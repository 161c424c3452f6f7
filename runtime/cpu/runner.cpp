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

Tables tables_of(const Call& call) {
  const std::array<int, 3>& group = call.code().group;
  const std::size_t unit = call.code().uses_groups ? group[0] * group[1] * group[2] : 1;
  Tables tables;
  for (const Slot& slot : call.code().slots) {
    if (!slot.is_table) continue;
    const std::size_t length = call.read<RawSpan>(slot).size;
    if (length * slot.element_size > largest_table_bytes) return {};
    tables.bytes += round_up(length * slot.element_size, block_alignment);
    tables.least_volume =
        std::max<std::int64_t>(tables.least_volume, divide_up(length * items_for_each_table_element, unit));
  }
  return tables;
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
      tables_(tables_of(call)),
      scratch_bytes_(variant_->scratch_bytes + launch_sized_bytes(call)),
      streams_(outgrows_the_cache(call)) {}

void Runner::run(std::int64_t order, const Box& box) const {
  if (outcome_->has_failed()) return;
  Size3 size{};
  std::ranges::transform(box.end, box.begin, size.begin(), std::minus());
  const std::size_t bytes = scratch_bytes_ + (volume(size) >= tables_.least_volume ? tables_.bytes : 0);
  // Large private arrays and tables go on the heap, since a worker's stack is small.
  Page on_stack;
  std::unique_ptr<Page[]> on_heap;
  if (bytes > sizeof on_stack) on_heap = std::make_unique_for_overwrite<Page[]>(bytes / sizeof(Page) + 1);
  auto* scratch = reinterpret_cast<std::byte*>(on_heap ? on_heap.get() : &on_stack);

  const IeeeMode mode;
  Partials partials = fresh_partials(call_->code());
  Failure failure{};
  variant_->entry(call_->block(), &call_->extent(), &box, scratch, partials.data(), &failure,
                  streams_ ? 1 : 0);
  outcome_->record(order, partials, failure);
}

}  // namespace kiln::detail
