// Integers as linear functions of the ids and loop counters, with coefficients that depend on the launch's
// arguments alone. Guards, extents, bounds and the interior of a launch are all read from these.
#pragma once

#include "item.hpp"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>

#include <map>
#include <optional>
#include <vector>

namespace kiln::gen {

/// LLVM's own analyses of a function, valid for as long as it does not change.
struct FunctionFacts {
  explicit FunctionFacts(llvm::Function& function)
      : assumptions(function),
        dominators(function),
        algebra(function, library, assumptions, dominators, loops) {}

  /// The bytes from one access to another, if that is a constant.
  std::optional<std::int64_t> distance(llvm::Instruction& from, llvm::Instruction& to);

  llvm::TargetLibraryInfoImpl library_table;
  llvm::TargetLibraryInfo library{library_table};
  llvm::AssumptionCache assumptions;
  llvm::DominatorTree dominators;
  llvm::LoopInfo loops{dominators};
  llvm::ScalarEvolution algebra;
};

/// An id, or how many times a loop has repeated.
struct Variable {
  Position position = Position::thread_id;
  int axis = 0;
  const llvm::Loop* loop = nullptr;

  [[nodiscard]] bool is_thread_id() const { return loop == nullptr && position == Position::thread_id; }
  friend bool operator==(const Variable&, const Variable&) = default;
};

/// The coefficients are signed 64-bit numbers, none of them zero. The constant has 64 bits in a Linear and
/// 128 in an Inequality.
struct Polynomial {
  std::vector<std::pair<Variable, const llvm::SCEV*>> terms;
  const llvm::SCEV* constant = nullptr;

  /// Null if the variable does not occur.
  [[nodiscard]] const llvm::SCEV* coefficient(const Variable& variable) const;
};

inline bool has_only_thread_ids(const Polynomial& polynomial) {
  return llvm::all_of(polynomial.terms, [](const auto& term) { return term.first.is_thread_id(); });
}

/// Says that the polynomial, in exact arithmetic, is zero or more.
struct Inequality : Polynomial {};

/// Wherever `provided` holds, the value equals the polynomial modulo its own width.
struct Linear : Polynomial {
  std::vector<Inequality> provided;
  bool is_exact_signed = false;  ///< Known not to wrap, so it can be extended with no further condition.
  bool is_exact_unsigned = false;
};

/// Where a comparison has a known result.
struct Region {
  Inequality edge;
  std::vector<Inequality> provided;
};

/// An address in a buffer, in bytes from its start.
struct Access {
  llvm::Instruction* instruction;
  int slot;
  std::optional<Linear> offset;
  std::optional<Linear> element_offset;  ///< Leaves out what indexes within one element.
  std::uint64_t size;
};

class LinearAnalysis {
 public:
  explicit LinearAnalysis(const Item& item);

  [[nodiscard]] const Item& item() const { return item_; }
  [[nodiscard]] llvm::ScalarEvolution& algebra() { return algebra_; }
  [[nodiscard]] const llvm::LoopInfo& loops() const { return loops_; }
  [[nodiscard]] const llvm::DominatorTree& dominators() const { return facts_.dominators; }

  /// Whether a value depends on the launch alone, and can be worked out before any item runs.
  bool is_fixed(const llvm::Value* value);
  std::optional<Linear> of(llvm::Value* value);
  /// The value as the signed or unsigned number that its bits stand for.
  std::optional<Linear> extended(llvm::Value* value, bool is_signed);
  /// Where `left` and `right` stand in this relation, which is not one of equality.
  std::optional<Region> where(llvm::CmpInst::Predicate relation, llvm::Value* left, llvm::Value* right);
  /// Holds for each repeat after which the loop goes on. It has one term, a negative constant.
  std::optional<Region> continuing(const llvm::Loop& loop);
  /// Conditions under which a value lies in [low, high].
  std::vector<Inequality> within(const Linear& value, const llvm::APInt& low, const llvm::APInt& high);
  /// Has later answers take one value for another. They then hold only where that is so.
  void assume_equal(const llvm::Value* value, llvm::Value* replacement);
  /// Has later answers take `group_id * group_size + local_id` for the thread id, as it is without
  /// `Extent::at`.
  void assume_zero_origin() { assumes_zero_origin_ = true; }
  /// Whether any answer so far rests on that.
  [[nodiscard]] bool needs_zero_origin() const { return needs_zero_origin_; }
  /// Every load, store and atomic whose buffer is known.
  std::vector<Access> accesses();

 private:
  std::optional<Linear> derive(llvm::Value* value);
  std::optional<Linear> derive_counter(llvm::PHINode& phi);
  std::optional<Linear> derive_arithmetic(llvm::BinaryOperator& operation);
  Linear leaf(llvm::Value* value, bool is_signed);
  /// `left + factor * right`.
  Linear add(Linear left, const Linear& right, const llvm::SCEV* factor);
  Linear with_thread_ids(Linear sum);
  const llvm::SCEV* number(std::int64_t value);
  std::optional<Access> access(llvm::Instruction& instruction);

  const Item& item_;
  FunctionFacts facts_;
  llvm::ScalarEvolution& algebra_ = facts_.algebra;
  llvm::LoopInfo& loops_ = facts_.loops;
  llvm::DenseMap<const llvm::Value*, bool> fixed_;
  llvm::DenseMap<const llvm::Value*, llvm::Value*> assumed_;
  std::map<const llvm::Value*, std::optional<Linear>> known_;
  bool assumes_zero_origin_ = false, needs_zero_origin_ = false;
};

std::optional<std::int64_t> as_constant(const llvm::SCEV* expression);

/// The address that a load, store or atomic uses; null for any other instruction.
llvm::Value* accessed_pointer(llvm::Instruction& instruction);
llvm::Type* accessed_type(llvm::Instruction& instruction);
std::int64_t accessed_bytes(llvm::Instruction& instruction);

}  // namespace kiln::gen
