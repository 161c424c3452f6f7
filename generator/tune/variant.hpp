// A tuned variant of a kernel for CUDA, as IR. Each thread runs a tile of items: at once if all lie in the
// interior, and otherwise one by one with the kernel as it was written.
#pragma once

#include "analyse/updates.hpp"

namespace kiln::gen {

/// On the branch of a loop's header: when the preprocessor should have the loop unrolled whole.
inline constexpr llvm::StringLiteral unroll_hint = "kiln.unroll_if";

inline constexpr int warp_size = 32;

struct Tile {
  int columns = 1, rows = 1;
  /// From one column to the next. Columns lie side by side where wide accesses can serve them, and
  /// otherwise a warp's width apart, so that each access of a warp stays coalesced.
  int spacing = 1;
  int repeats = 1;                ///< Tiles that a thread runs in turn.
  std::array<int, 2> block = {};  ///< See detail::CudaVariant::largest_block.

  [[nodiscard]] int items() const { return columns * rows; }
};

/// Takes the atomics on a buffer, for a block to pass on at its end.
struct Collector {
  unsigned buffer, own;  ///< Arguments of the tile's function.
  Operation operation;
  /// The one element that each thread's own variable stands for. Without it, a table in shared memory
  /// stands for the whole buffer.
  std::optional<std::int64_t> element;
};

struct Variant {
  std::string name;
  Tile tile;
  Item item;  ///< Runs a tile, given the ids of its first item. Its further inputs are collectors.
  std::vector<Collector> collectors = {};
  bool may_shift =
      false;  ///< A tile may move inwards from a border, though other threads' items then run twice.
  llvm::Function* plan = nullptr;  ///< A detail::PlanVariant.
};

/// The most promising first. Leaves the item as it is.
std::vector<Variant> tune(const Item& item, llvm::StringRef symbol);

}  // namespace kiln::gen
