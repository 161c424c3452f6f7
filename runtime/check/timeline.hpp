#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace kiln::detail {

/// Counts from 1, and advances whenever another item runs or the running one releases.
using Tick = std::uint64_t;

/// Knows what must happen before what, in a launch whose items take turns on one thread. Groups run one after
/// another; in each phase of a group, every item runs once, as far as its next barrier.
///
/// Barriers are modelled exactly. For atomics, a clock for each item would take quadratic time, so an acquire
/// that sees a release is taken to see all earlier ones too. That can hide a race, but never invents one.
class Timeline {
 public:
  void begin_group();
  void begin_phase();
  void begin_run(std::int64_t item);

  [[nodiscard]] Tick now() const { return now_; }
  [[nodiscard]] Tick group_start() const { return start_.group; }
  [[nodiscard]] std::int64_t item_at(Tick tick) const;
  /// Whether what was done at `tick` happens before what the running item does now, in any schedule.
  [[nodiscard]] bool precedes(Tick tick) const {
    return start_.covers(tick) || (tick <= acquired_ && was_released(tick));
  }

  /// An atomic read or write of `place`, and the fences that may follow the one or go before the other.
  void observe(const std::byte* place);
  void acquire() { acquired_ = std::max(acquired_, observed_); }
  void release();
  void publish(const std::byte* place);

 private:
  struct Starts {
    Tick group, phase, run;
    [[nodiscard]] bool covers(Tick tick) const { return tick >= run || (tick >= group && tick < phase); }
  };
  struct Release {
    Tick tick;
    Starts start;
  };
  /// From `tick` on, each tick belongs to the next item.
  struct Stretch {
    Tick tick;
    std::int64_t item;
    [[nodiscard]] std::int64_t item_at(Tick later) const {
      return item + static_cast<std::int64_t>(later - tick);
    }
  };

  void advance(std::int64_t item);
  [[nodiscard]] bool was_released(Tick tick) const;

  Tick now_ = 0;
  Starts start_{};
  std::vector<Stretch> stretches_;
  std::vector<Release> releases_;
  boost::unordered_flat_map<const std::byte*, Tick> published_;
  /// The latest release that the running item, any item of its group, and all of them have acquired.
  Tick acquired_ = 0, acquired_by_any_ = 0, acquired_by_all_ = 0;
  /// The latest release that the group's atomic reads have seen, and the latest that it has made.
  Tick observed_ = 0, released_ = 0;
};

}  // namespace kiln::detail
