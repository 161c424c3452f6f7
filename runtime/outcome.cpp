#include "outcome.hpp"

#include "failure.hpp"
#include "reduction.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace kiln::detail {

Partials fresh_partials(const KernelCode& code) {
  Partials partials;
  for (const Slot& slot : code.slots)
    if (is_reduction(slot.kind)) store_identity(slot, &partials.emplace_back());
  return partials;
}

void Outcome::expect(const KernelCode& code, std::int64_t count) {
  expected_ = count;
  pieces_.resize(count * std::ranges::count_if(code.slots, is_reduction, &Slot::kind),
                 boost::container::default_init);
}

void Outcome::record(std::int64_t order, const Partials& partials, const Failure& failure) {
  if (failure.site != 0 && !has_failed_.exchange(true)) failure_ = failure;
  for (std::size_t index = 0; index < partials.size(); ++index) {
    if (expected_ != 0) {
      pieces_[index * expected_ + order] = {index, order, partials[index]};
    } else {
      const std::scoped_lock lock(mutex_);
      pieces_.push_back({index, order, partials[index]});
    }
  }
}

void Outcome::finish(const Call& call) {
  if (has_failed()) {
    has_failed_ = false;
    pieces_.clear();
    throw_if_failed(call.info(), failure_);
  }
  if (std::exchange(expected_, 0) == 0)
    std::ranges::sort(pieces_, {},
                      [](const Piece& piece) { return std::tuple(piece.reduction, piece.order); });
  std::size_t reduction = 0;
  for (const Slot& slot : call.code().slots) {
    if (!is_reduction(slot.kind)) continue;
    const auto own = std::ranges::equal_range(pieces_, reduction++, {}, &Piece::reduction);
    fold_partials(slot, own.empty() ? nullptr : &own.front().partial, own.size(), sizeof(Piece),
                  call.read<void*>(slot));
  }
  pieces_.clear();
}

}  // namespace kiln::detail
