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
};

/// Picks the gang that a model of latency, throughput and register pressure finds fastest.
/// `shapes` must be those for a gang of several rows, if there may be several.
Gang choose_gang(llvm::Function& function, const Shapes& shapes, const Target& target,
                 const GangLimits& limits);

/// Roughly how many simple vector instructions one item costs. Zero if it has a loop.
int estimate_instructions(llvm::Function& function, const Shapes& shapes);

}  // namespace kiln::gen
