#include "check/timeline.hpp"

#include <algorithm>

namespace kiln::detail {

void Timeline::begin_group() {
  start_.group = now_ + 1;
  acquired_ = acquired_by_any_ = observed_ = released_ = 0;
}

void Timeline::begin_phase() {
  start_.phase = now_ + 1;
  acquired_by_all_ = std::max(acquired_by_any_, acquired_);
}

void Timeline::begin_run(std::int64_t item) {
  advance(item);
  start_.run = now_;
  acquired_by_any_ = std::max(acquired_by_any_, acquired_);
  acquired_ = acquired_by_all_;
}

void Timeline::advance(std::int64_t item) {
  ++now_;
  if (stretches_.empty() || stretches_.back().item_at(now_) != item) stretches_.push_back({now_, item});
}

std::int64_t Timeline::item_at(Tick tick) const {
  return std::prev(std::ranges::upper_bound(stretches_, tick, {}, &Stretch::tick))->item_at(tick);
}

void Timeline::observe(const std::byte* place) {
  if (const auto found = published_.find(place); found != published_.end())
    observed_ = std::max(observed_, found->second);
}

void Timeline::release() {
  releases_.push_back({released_ = now_, start_});
  advance(stretches_.back().item_at(now_));
}

void Timeline::publish(const std::byte* place) {
  if (released_ != 0) published_[place] = released_;
}

/// By the item itself before its next barrier, or else by any of its group after that.
bool Timeline::was_released(Tick tick) const {
  const auto passes_it_on = [&](auto release) {
    return release != releases_.end() && release->tick <= acquired_ && release->start.covers(tick);
  };
  const auto phase = [](const Release& release) { return release.start.phase; };
  return passes_it_on(std::ranges::lower_bound(releases_, tick, {}, &Release::tick)) ||
         passes_it_on(std::ranges::upper_bound(releases_, tick, {}, phase));
}

}  // namespace kiln::detail
