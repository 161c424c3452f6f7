#pragma once

#include "analyse/shapes.hpp"
#include "cpu/target.hpp"
#include "declaration.hpp"

namespace kiln::gen {

/// A block of work items that run as one: `rows` rows, each of `parts` vectors of `lanes` items.
struct Gang {
  int lanes = 1, parts = 1, rows = 1;

  [[nodiscard]] int width() const { return lanes * parts; }
  [[nodiscard]] int items() const { return width() * rows; }
  /// How many values stand for one of this shape.
  [[nodiscard]] int rows_of(const Shape& shape) const { return shape.per_row ? rows : 1; }
  [[nodiscard]] int parts_of(const Shape& shape) const { return shape.is_varying() ? parts : 1; }
  friend bool operator==(const Gang&, const Gang&) = default;
};

struct GangLimits {
  const Options& wishes;
  /// A gang must tile a block of this size, where it is not zero.
  int width = 0, rows = 0;
  std::uint64_t private_bytes = 0;  ///< Of each item, if a larger gang needs more of them.
};

/// How an argument changes from one item of a gang to the next, and from one row to the next.
struct Steps {
  std::int64_t lane = 0, row = 0;
};

std::vector<Shape> shapes_of(llvm::ArrayRef<Steps> arguments);
/// With the two axes swapped, so that strides run down a column of the gang.
std::vector<Shape> column_shapes_of(llvm::ArrayRef<Steps> arguments);

/// See detail::CpuVariant.
struct Plan {
  Gang gang;
  int tile_width = 0;
  int streamed_tile_width = tile_width;
};

/// Picks the gang that a model of latency, throughput and register pressure finds fastest.
Plan choose_gang(llvm::Function& function, llvm::ArrayRef<Steps> arguments, const Target& target,
                 const GangLimits& limits);

/// Up to how many items are quicker one at a time than as a vector with idle lanes.
int most_scalar_items(llvm::Function& function, llvm::ArrayRef<Steps> arguments, const Target& target,
                      int lanes);

/// Whether a branch has been marked as hardly ever taking this successor.
bool is_rare(const llvm::Instruction& branch, unsigned successor);

/// Roughly how many simple vector instructions one item costs. Zero if it has a loop.
int estimate_instructions(llvm::Function& function, llvm::ArrayRef<Steps> arguments);

}  // namespace kiln::gen
