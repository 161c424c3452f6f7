#pragma once

#include "analyse/linear.hpp"

#include <llvm/ADT/DenseMap.h>

#include <optional>
#include <vector>

namespace kiln::gen {

/// The ids on one side of a comparison, and what it gives there.
struct Side {
  Region region;
  bool result;
};

/// A comparison of integers that is linear in the ids.
struct IdTest {
  llvm::ICmpInst* comparison;
  Side low, high;               ///< Where the first thread id in it is small, and where it is large.
  std::optional<bool> idle_if;  ///< The result with which an item does nothing at all.

  /// The axis, if this compares just one id with the arguments and all items past some id are idle.
  [[nodiscard]] std::optional<int> guarded_axis() const;
};

std::vector<IdTest> find_id_tests(LinearAnalysis& analysis);

using KnownResults = llvm::DenseMap<const llvm::Value*, bool>;

/// The successor that a block is certain to take, given these results and the block that came before.
const llvm::BasicBlock* decided_successor(const llvm::BasicBlock& block, const llvm::BasicBlock* previous,
                                          const KnownResults& known);

/// The values of the launch that an expression is made of.
llvm::SmallVector<llvm::Value*> symbols_of(const llvm::SCEV* expression);

}  // namespace kiln::gen
