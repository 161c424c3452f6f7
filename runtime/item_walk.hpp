#pragma once

#include "cpu/boxes.hpp"
#include "outcome.hpp"

#include <kiln/position.hpp>

#include <vector>

namespace kiln::detail {

struct alignas(block_alignment) CacheLine {
  std::array<std::byte, block_alignment> bytes;
};

/// Where a launch is that runs one work item at a time. A unit is a group, or one item if the kernel has
/// none.
class ItemWalk {
 public:
  explicit ItemWalk(const Call& call);
  ItemWalk(const ItemWalk&) = delete;
  ItemWalk& operator=(const ItemWalk&) = delete;

  /// A copy of the call, whose reductions and launch-sized shared arrays point to this walk's own memory.
  [[nodiscard]] const Call& call() const { return call_; }
  [[nodiscard]] std::int64_t unit_count() const { return volume(units_); }
  [[nodiscard]] std::int64_t items_per_unit() const { return volume(size_); }

  /// Calls `run_unit` at each unit of a flat range.
  template <class RunUnit>
  void run(std::int64_t start, std::int64_t end, const RunUnit& run_unit) {
    if (start == end) return;
    const std::int64_t units_per_partial = divide_up(items_per_partial, items_per_unit());
    unit_ = unflatten(start, units_);
    while (start < end) {
      std::ranges::copy(fresh_partials(call_.code()), partials_.begin());
      for (const std::int64_t stop = std::min(end, start + units_per_partial); start < stop; ++start) {
        run_unit(start);
        for (int axis = 0; axis < 3 && ++unit_[axis] == units_[axis]; ++axis) unit_[axis] = 0;
      }
      outcome_.record(start, partials_, {});
    }
  }
  /// Moves to an item of the current unit.
  void enter(std::int64_t item) { local_ = item == 0 ? Size3{} : unflatten(item, size_); }
  /// Writes the result of each reduction.
  void finish() { outcome_.finish(original_); }

  /// Of the current item.
  [[nodiscard]] std::int64_t position(Position which, int axis) const;
  [[nodiscard]] Size3 thread_id() const { return thread_id(unit_, local_); }
  /// Of any item, counted unit by unit.
  [[nodiscard]] Size3 thread_id(std::int64_t item) const;

 private:
  /// A sum starts afresh this often, so that it rounds no worse than in vectors.
  static constexpr std::int64_t items_per_partial = 1024;

  static Size3 unflatten(std::int64_t index, const Size3& size) {
    return {index % size[0], index / size[0] % size[1], index / size[0] / size[1]};
  }
  [[nodiscard]] Size3 thread_id(const Size3& unit, const Size3& local) const;
  [[nodiscard]] std::int64_t id_on(int axis, const Size3& unit, const Size3& local) const {
    return call_.extent().origin[axis] + unit[axis] * size_[axis] + local[axis];
  }

  Call original_, call_;
  Size3 units_, size_ = {1, 1, 1};
  Size3 unit_{}, local_{};
  std::vector<CacheLine> shared_;
  Partials partials_;
  Outcome outcome_;
};

}  // namespace kiln::detail
