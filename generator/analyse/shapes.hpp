// How each value differs between the work items of a gang: along a row (X), and from row to row (Y).
#pragma once

#include "analyse/structure.hpp"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/Instructions.h>

#include <cstdint>
#include <optional>

namespace kiln::gen {

/// It holds among the items that are active where the value is made. An idle lane of a strided value has
/// the number that the stride gives it, whatever that item would have computed.
struct Shape {
  std::optional<std::int64_t> stride = 0;  ///< From lane to lane, modulo the value's width. Empty: varying.
  bool per_row = false;

  [[nodiscard]] bool is_varying() const { return !stride; }
  [[nodiscard]] bool is_same_in_row() const { return stride == 0; }
  [[nodiscard]] bool is_uniform() const { return stride == 0 && !per_row; }
  friend bool operator==(const Shape&, const Shape&) = default;
};

/// `i64(i32)`: extends an index that is known to lie in [0, 2^31) throughout the gang.
inline constexpr llvm::StringLiteral unwrapped_index = "kiln.unwrapped";

/// Whether an instruction has to run once for each item, even if its operands are the same for all.
bool runs_per_item(const llvm::Instruction& instruction);

/// A gang takes the arms of a divergent branch one after the other. Items that jump out of the earlier arm
/// wait at their target, which makes that scope divergent; a jump that passes a place where items may be
/// waiting must stop there too, and so makes its own target divergent.
class Shapes {
 public:
  Shapes(llvm::Function& function, llvm::ArrayRef<Shape> arguments);

  [[nodiscard]] const Node& root() const { return *root_; }
  [[nodiscard]] Shape operator[](const llvm::Value* value) const { return shapes_.lookup(value); }

  [[nodiscard]] bool is_divergent_branch(const Node& branch) const;
  /// Whether a divergent branch takes its `second` arm first.
  [[nodiscard]] bool takes_second_first(const Node& branch) const;
  /// Whether items reach the end of this scope at different times.
  [[nodiscard]] bool is_divergent(const Node& scope) const { return divergent_.contains(&scope); }
  /// Whether some of the items that enter a scope or loop may have left it for good while others go on.
  [[nodiscard]] bool loses_items(const Node& construct) const { return losing_.contains(&construct); }

 private:
  void visit(const Node& node);
  void visit_jump(const Node& jump);
  void merge_phis(const llvm::BasicBlock& from, llvm::BasicBlock& to, bool is_divergent);
  void raise(const llvm::Value* value, Shape shape);
  [[nodiscard]] Shape derive(const llvm::Instruction& instruction) const;
  [[nodiscard]] std::optional<std::int64_t> derive_stride(const llvm::Instruction& instruction) const;

  std::unique_ptr<Node> root_;
  Shape most_varying_{std::nullopt, false};
  llvm::DenseMap<const llvm::Value*, Shape> shapes_;
  llvm::DenseSet<const Node*> divergent_, losing_, second_first_;
  std::vector<const Node*> open_;  ///< Scopes, loops, and divergent branches in their earlier arm.
  bool has_changed_ = false;
};

}  // namespace kiln::gen
