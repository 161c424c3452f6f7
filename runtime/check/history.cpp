#include "check/history.hpp"

#include <algorithm>
#include <bit>

namespace kiln::detail {
namespace {

constexpr bool conflict(Action a, Action b) {
  return (writes(a) || writes(b)) && !(is_atomic(a) && is_atomic(b));
}

}  // namespace

void History::Page::narrow_cells(unsigned shift) {
  for (std::vector<Trace>& cells : traces) {
    if (cells.empty()) continue;
    std::vector<Trace> narrower(page_bytes >> shift);
    for (std::size_t cell = 0; cell < narrower.size(); ++cell)
      narrower[cell] = cells[cell >> (cell_shift - shift)];
    cells = std::move(narrower);
  }
  cell_shift = shift;
}

History::Page& History::page_at(std::uintptr_t address) {
  const std::uintptr_t number = address / page_bytes;
  Recent& recent = recent_[number % recent_.size()];
  if (recent.number != number) {
    Page*& page = page_by_number_[number];
    if (page == nullptr) page = &pages_.emplace_back();
    recent = {number, page};
  }
  return *recent.page;
}

std::optional<Trace> History::record(const std::byte* address, const CheckedAccess& access, Trace trace,
                                     Tick since) {
  const auto bits = std::bit_cast<std::uintptr_t>(address);
  Page& page = page_at(bits);
  if (const unsigned shift = std::countr_zero(access.bytes); shift < page.cell_shift)
    page.narrow_cells(shift);
  const Action action = std::min(access.action, Action::atomic_write);
  std::vector<Trace>& own = page.traces[static_cast<std::size_t>(action)];
  if (own.empty()) own.resize(page_bytes >> page.cell_shift);

  const auto is_concurrent = [&](Trace earlier) {
    return earlier.tick >= since && !timeline_.precedes(earlier.tick);
  };
  const std::size_t first = bits % page_bytes >> page.cell_shift;
  for (std::size_t cell = first; cell < first + (access.bytes >> page.cell_shift); ++cell) {
    for (std::size_t other = 0; other < action_count; ++other) {
      const std::vector<Trace>& cells = page.traces[other];
      if (!cells.empty() && conflict(action, static_cast<Action>(other)) && is_concurrent(cells[cell]))
        return cells[cell];
    }
    // One trace is enough: as items take turns, a barrier that orders the older one orders the newer too.
    if (!is_concurrent(own[cell])) own[cell] = trace;
  }
  return std::nullopt;
}

bool History::was_written(const std::byte* address, std::size_t bytes, Tick since) {
  const auto begin = std::bit_cast<std::uintptr_t>(address);
  for (std::uintptr_t byte = begin; byte < begin + bytes; ++byte) {
    const Page& page = page_at(byte);
    for (const Action action : {Action::write, Action::atomic_write}) {
      const std::vector<Trace>& cells = page.traces[static_cast<std::size_t>(action)];
      if (!cells.empty() && cells[byte % page_bytes >> page.cell_shift].tick >= since) return true;
    }
  }
  return false;
}

}  // namespace kiln::detail
