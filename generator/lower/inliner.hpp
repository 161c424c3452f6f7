#pragma once

#include "item.hpp"

#include <llvm/ADT/DenseSet.h>

namespace kiln::gen {

/// Inlines from the leaves up, simplifying each function once, however many kernels call it.
class Inliner {
 public:
  /// Inlines every direct call that is not recursive.
  void inline_calls(const Item& item);

  /// Inlines one more level of the calls that are left, while the item is small. False if it did nothing.
  bool inline_remaining_calls(const Item& item);

 private:
  void flatten(llvm::Function& function, const Declaration& kernel);

  llvm::DenseSet<const llvm::Function*> started_, inlinable_;
};

}  // namespace kiln::gen
