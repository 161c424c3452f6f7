#pragma once

#include "analyse/linear.hpp"

#include <llvm/IR/IRBuilder.h>

#include <array>

namespace kiln::gen {

/// Half-open, as i64.
struct Span {
  llvm::Value* begin;
  llvm::Value* end;
};
using IdBox = std::array<Span, 3>;

/// Adds a function of this many pointers beside the item's, for the runtime to call.
llvm::Function* add_host_function(const Item& item, llvm::Type* result, unsigned pointers,
                                  const llvm::Twine& symbol);

/// An i128 as an i64, kept within `limit` of zero.
llvm::Value* saturate(llvm::IRBuilder<>& builder, llvm::Value* wide, std::int64_t limit);

/// Loads the item's arguments that come from the argument block and the Extent; the rest are null.
/// `extent` may be null if no value that depends on it is needed.
std::vector<llvm::Value*> load_inputs(llvm::IRBuilder<>& builder, const Item& item, llvm::Value* block,
                                      llvm::Value* extent);

/// Whether no writable buffer overlaps another.
llvm::Value* are_buffers_apart(llvm::IRBuilder<>& builder, const Item& item,
                               llvm::ArrayRef<llvm::Value*> inputs);

/// Loads `Extent::size` or `Extent::origin`, or a corner of a Box, from its offset in the struct.
std::array<llvm::Value*, 3> load_triple(llvm::IRBuilder<>& builder, llvm::Value* object, std::size_t offset);

/// Writes straight-line code that works out, for one launch, what the linear analysis has found.
class Evaluator {
 public:
  Evaluator(LinearAnalysis& analysis, llvm::IRBuilder<>& builder, std::vector<llvm::Value*> inputs)
      : analysis_(analysis), builder_(builder), inputs_(std::move(inputs)) {}

  llvm::Value* evaluate(const llvm::SCEV* expression);
  /// Works out a value that the analysis has found to be fixed.
  llvm::Value* copy(llvm::Value* value);

  /// Confines the group ids, which inequalities may then mention.
  void set_groups(const IdBox& groups) { groups_ = groups; }

  /// The least or greatest value over a box of thread ids, as i128.
  llvm::Value* extreme(const Polynomial& polynomial, const IdBox& box, bool is_greatest);

  /// A part of `box` in all of which every inequality holds; it is empty on X if there is none.
  /// It is the whole of that part if each inequality bounds one axis by a constant coefficient.
  IdBox narrow(IdBox box, llvm::ArrayRef<Inequality> inequalities);

  /// The first value at which `slope * value + constant >= 0` changes between false and true.
  llvm::Value* crossing(std::int64_t slope, llvm::Value* constant);

 private:
  Span range(const Variable& variable, const IdBox& box);

  LinearAnalysis& analysis_;
  llvm::IRBuilder<>& builder_;
  std::vector<llvm::Value*> inputs_;
  IdBox groups_{};
  llvm::DenseMap<const llvm::Value*, llvm::Value*> copies_;
};

/// The thread id and its constant coefficient, if that is the only thread id in a polynomial.
std::optional<std::pair<int, std::int64_t>> only_axis(const Polynomial& polynomial);

}  // namespace kiln::gen
