// A group kernel, cut at its barriers. The whole group runs one phase, a gang at a time, before the next.
#pragma once

#include "cpu/lane.hpp"

#include <optional>
#include <vector>

namespace kiln::gen {

/// Where a value waits out a barrier.
struct Place {
  bool is_per_item;      ///< In scratch, one for each seat; else in the carried block, one for the group.
  std::uint64_t offset;  ///< From Lane::reserve, or within the carried block.
};

/// What a group sum does between two phases.
struct Collection {
  Collective kind;
  llvm::Function* function;  ///< Of the library.
  Place values, result;
};

struct Phase {
  llvm::Function* function;
  std::vector<int> barriers;             ///< Those at which it can end.
  std::optional<Collection> collection;  ///< Comes before the phase.
};

struct Phases {
  std::vector<Phase> all;  ///< The first starts the kernel; phase n follows barrier n.
  Place next;              ///< An i32: the barrier that an item has reached, or zero if it has returned.
  /// All that crosses a barrier. Each has 16 bytes in the carried block, whether it uses them or not.
  std::vector<std::pair<llvm::Type*, Place>> carried;
};

/// Reserves scratch in `lane`, whose own function is of no further use.
Phases split_at_barriers(Lane& lane);

}  // namespace kiln::gen
