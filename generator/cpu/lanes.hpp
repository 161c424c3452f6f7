#pragma once

#include "cpu/gang.hpp"

#include <llvm/IR/IRBuilder.h>

#include <functional>

namespace kiln::gen {

/// Which items are active: a vector of i1 for each part of each row, row by row. Code runs only while some
/// item of the gang is active, though a row may have none.
using Mask = llvm::SmallVector<llvm::Value*, 4>;

bool is_full(const llvm::Value* mask);

/// Emits one lane's scalar when it is asked for, since a whole vector of them would not fit in registers.
using EachLane = std::function<llvm::Value*(int lane)>;

/// What each value of the scalar function has become in the gang's: a scalar for each row, which for a
/// strided value is that of the first lane, or else a vector for each part of each row.
class Lanes {
 public:
  Lanes(llvm::IRBuilder<>& ir, const Gang& size, const Shapes& known, const Target& machine)
      : builder(ir), gang(size), shapes(known), target(machine) {}

  llvm::IRBuilder<>& builder;
  const Gang gang;
  const Shapes& shapes;
  const Target& target;
  bool is_compact = false;  ///< Short code matters more than quick code.

  /// Calls `make` for each row and part that the value's shape tells apart, and keeps the results.
  void define(const llvm::Value* value, llvm::function_ref<llvm::Value*(int row, int part)> make);
  void for_each_copy(const Shape& shape, llvm::function_ref<void(int row, int part)> visit) const;

  /// The first lane of a part of a value that is not varying.
  llvm::Value* scalar(llvm::Value* value, int row, int part = 0);
  llvm::Value* vector(llvm::Value* value, int row, int part);
  /// Adds to an integer or a pointer, or to each of a vector of them.
  llvm::Value* offset(llvm::Value* value, std::int64_t amount);

  [[nodiscard]] llvm::VectorType* vector_of(llvm::Type* type) const {
    return llvm::FixedVectorType::get(type, gang.lanes);
  }
  /// A slot on the stack, which later becomes a register if it can.
  llvm::AllocaInst* variable(llvm::Type* type);

  /// Not for masks.
  EachLane take_apart(llvm::Value* vector);

  /// The lanes that need one copy of a value: for one that all rows share, those of any row.
  llvm::Value* mask_for(const Mask& mask, const Shape& shape, int row, int part);
  llvm::Value* complement(llvm::Value* mask);
  llvm::Value* any(llvm::ArrayRef<llvm::Value*> vectors);
  /// Whether some item needs this row's copy of a scalar.
  llvm::Value* is_needed(const Mask& mask, const Shape& shape, int row);
  /// One row's copy of an address. A row with no active item may have any, so it is sent to the stack.
  llvm::Value* safe_pointer(llvm::Value* pointer, llvm::Type* accessed, const Mask& mask, const Shape& shape,
                            int row);

 private:
  llvm::Value* combine(llvm::Instruction::BinaryOps operation, llvm::Value* left, llvm::Value* right);
  llvm::Value* unite(llvm::ArrayRef<llvm::Value*> vectors);
  llvm::Value* copy(llvm::Value* value, int row, int part);

  llvm::DenseMap<const llvm::Value*, llvm::SmallVector<llvm::Value*, 4>> copies_;
  llvm::DenseMap<const llvm::Value*, llvm::AllocaInst*> on_stack_;
};

}  // namespace kiln::gen
