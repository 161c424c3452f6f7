#pragma once

#include "analyse/linear.hpp"
#include "analyse/shapes.hpp"

#include <map>
#include <vector>

namespace kiln::gen {

inline constexpr int largest_factor = 16;

/// Loads, or stores, of one size that together walk an array of structs.
struct Interleaved {
  int factor;                                 ///< Accesses of that size that fit in one struct.
  std::map<int, llvm::Instruction*> members;  ///< By place in the struct, from zero.
  llvm::Instruction* anchor;                  ///< The first load or the last store; all can happen there.
  int anchor_place;
};

class InterleaveFinder {
 public:
  InterleaveFinder(FunctionFacts& facts, const Shapes& shapes) : shapes_(shapes), facts_(facts) {}

  /// Finds adjacent loads at a varying address and, if `with_strides`, the groups at a constant stride.
  std::vector<Interleaved> find(llvm::BasicBlock& block, bool with_strides);

 private:
  bool may_conflict(llvm::Instruction& access, llvm::Instruction& other);
  Interleaved gather(llvm::Instruction& anchor, int factor, llvm::DenseSet<const llvm::Instruction*>& taken);

  const Shapes& shapes_;
  FunctionFacts& facts_;
};

}  // namespace kiln::gen
