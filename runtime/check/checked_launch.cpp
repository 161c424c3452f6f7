#include "check/checked_launch.hpp"

#include "check/checker.hpp"
#include "cpu/runner.hpp"
#include "failure.hpp"
#include "ieee_mode.hpp"
#include "number.hpp"
#include "reference/group.hpp"

namespace kiln::detail {
namespace {

const CheckedCode& checked_code(const Call& call) {
  choose_variant(call.info());  // Throws if the kernel lacks the CPU back end.
  return *call.code().checked;
}

std::size_t lines_for(std::size_t bytes) { return divide_up(bytes, sizeof(CacheLine)); }

void combine(const CheckedBarrier& barrier, std::span<void* const> values) {
  visit_number(barrier.number, barrier.bytes, [&]<class T>(T /*type*/) {
    if constexpr (sizeof(T) >= sizeof(std::int32_t))
      combine_values<T>(static_cast<Collective>(barrier.collective), values);
  });
}

}  // namespace

/// Runs each group phase by phase: every item in turn, as far as its next barrier.
class CheckedGroups {
 public:
  explicit CheckedGroups(const Call& call) : code_(checked_code(call)), walk_(call) {}

  void run(std::int64_t start, std::int64_t end) {
    // A scheduler that comes back to the same units has begun another launch.
    if (units_left_ <= 0) {
      checker_.emplace(walk_, reinterpret_cast<std::byte*>(shared_.data()));
      units_left_ = walk_.unit_count();
    }
    units_left_ -= end - start;
    const IeeeMode mode;
    walk_.run(start, end, [&](std::int64_t unit) { run_group(unit * walk_.items_per_unit()); });
  }

  void finish() { walk_.finish(); }

 private:
  struct Waiting {
    std::int64_t item;
    std::int32_t barrier;
  };

  [[nodiscard]] std::byte* frame_of(std::int64_t item) const {
    return reinterpret_cast<std::byte*>(&frames_[item % frame_count_ * lines_for(code_.frame_bytes)]);
  }

  void run_group(std::int64_t first_item) {
    checker_->begin_group();
    for (std::int64_t item = 0; item < walk_.items_per_unit(); ++item) waiting_.push_back({item, 0});
    while (!waiting_.empty()) {
      checker_->begin_phase();
      for (auto& [item, barrier] : waiting_) {
        walk_.enter(item);
        barrier = checker_->run_item(first_item + item, frame_of(item), barrier);
      }
      checker_->end_phase();
      std::erase_if(waiting_, [](const Waiting& one) { return one.barrier == 0; });
      if (!waiting_.empty()) pass_barrier(first_item);
    }
  }

  void pass_barrier(std::int64_t first_item) {
    const Waiting& first = waiting_.front();
    const CheckedBarrier& common = code_.barriers[first.barrier - 1];
    values_.clear();
    for (const auto& [item, barrier] : waiting_) {
      if (barrier != first.barrier)
        fail_in_item(walk_.call().info(), walk_.thread_id(first_item + item),
                     concatenate(checker_->line_of(code_.barriers[barrier - 1].source),
                                 ": items of its group wait at different barriers; ",
                                 checker_->name_of(first_item + first.item), " is at ",
                                 checker_->line_of(common.source)));
      values_.push_back(frame_of(item));
    }
    if (common.combines) combine(common, values_);
  }

  const CheckedCode& code_;
  ItemWalk walk_;
  /// Without barriers, an item ends before the next begins.
  std::int64_t frame_count_ = code_.barriers != nullptr ? walk_.items_per_unit() : 1;
  std::unique_ptr<CacheLine[]> frames_ =
      std::make_unique_for_overwrite<CacheLine[]>(frame_count_ * lines_for(code_.frame_bytes));
  std::vector<CacheLine> shared_ = std::vector<CacheLine>(lines_for(code_.shared_bytes));
  std::optional<Checker> checker_;
  std::int64_t units_left_ = 0;
  std::vector<Waiting> waiting_;
  std::vector<void*> values_;
};

void run_checked(const Call& call) {
  CheckedLaunch launch(call);
  launch.run(0, volume(call.box().end));
  launch.finish();
}

CheckedLaunch::CheckedLaunch(const Call& call)
    : call_(call), groups_(std::make_unique<CheckedGroups>(call)) {}

CheckedLaunch::~CheckedLaunch() = default;

void CheckedLaunch::run(std::int64_t start, std::int64_t end) {
  const std::scoped_lock lock(mutex_);
  if (failure_) return;
  try {
    groups_->run(start, end);
  } catch (const Error&) {
    failure_ = std::current_exception();
  } catch (const std::bad_alloc&) {
    failure_ = std::make_exception_ptr(Error(concatenate(
        "out of memory: KILN_CHECK cannot remember all the accesses of '", call_.info().full_name, "'")));
  }
}

void CheckedLaunch::finish() {
  const std::scoped_lock lock(mutex_);
  const auto finished = std::exchange(groups_, std::make_unique<CheckedGroups>(call_));
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  finished->finish();
}

}  // namespace kiln::detail
