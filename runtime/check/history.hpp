#pragma once

#include <kiln/detail/checked_code.hpp>

#include "check/timeline.hpp"

#include <array>
#include <deque>
#include <optional>

namespace kiln::detail {

/// When an access was made, and which of CheckedCode::accesses it was. All zero if there was none.
struct Trace {
  Tick tick : 44;
  std::uint64_t access : 20;
};

/// Remembers accesses by address, so that overlapping arguments are one memory. It grows with the memory
/// that is touched, and not with the size of the buffers.
class History {
 public:
  explicit History(const Timeline& timeline) : timeline_(timeline) {}

  /// Adds an aligned access, and returns an earlier one that it races with. Ignores all before `since`.
  std::optional<Trace> record(const std::byte* address, const CheckedAccess& access, Trace trace, Tick since);
  /// Whether any of these bytes has been written from `since` on.
  bool was_written(const std::byte* address, std::size_t bytes, Tick since);

 private:
  static constexpr std::size_t page_bytes = 512;
  static constexpr std::size_t action_count = static_cast<std::size_t>(Action::atomic_update);

  /// A cell is as wide as the narrowest access to its page so far. It has a trace for each action, of which
  /// an update counts as a write; actions that the page has not seen take no memory.
  struct Page {
    unsigned cell_shift = 3;
    std::array<std::vector<Trace>, action_count> traces;
    void narrow_cells(unsigned shift);
  };
  struct Recent {
    std::uintptr_t number;
    Page* page;
  };

  Page& page_at(std::uintptr_t address);

  const Timeline& timeline_;
  std::deque<Page> pages_;
  boost::unordered_flat_map<std::uintptr_t, Page*> page_by_number_;
  std::array<Recent, 61> recent_{};  ///< A prime, since buffers tend to lie a power of two apart.
};

}  // namespace kiln::detail
