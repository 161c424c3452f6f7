#pragma once

#include "analyse/linear.hpp"
#include "analyse/shapes.hpp"

#include <map>
#include <vector>

namespace kiln::gen {

/// Loads, or stores, of one size that together walk an array of structs.
struct Interleaved {
  int factor;                                 ///< Accesses of that size that fit in one struct.
  std::map<int, llvm::Instruction*> members;  ///< By place in the struct, from zero.
  llvm::Instruction* anchor;                  ///< The first load or the last store; all can happen there.
  int anchor_place;
};

class InterleaveFinder {
 public:
  InterleaveFinder(llvm::Function& function, const Shapes& shapes) : shapes_(shapes), facts_(function) {}

  /// Also finds pairs of adjacent loads at a varying address, which are all that a partial mask allows.
  std::vector<Interleaved> find(llvm::BasicBlock& block, bool is_mask_full);

 private:
  std::optional<std::int64_t> distance(llvm::Instruction& from, llvm::Instruction& to);
  bool may_conflict(llvm::Instruction& access, llvm::Instruction& other);
  Interleaved gather(llvm::Instruction& anchor, int factor, llvm::DenseSet<const llvm::Instruction*>& taken);

  const Shapes& shapes_;
  FunctionFacts facts_;
};

}  // namespace kiln::gen
