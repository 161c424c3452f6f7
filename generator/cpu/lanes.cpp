#include "cpu/lanes.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/VectorUtils.h>

namespace kiln::gen {

bool is_full(const llvm::Value* mask) {
  const auto* constant = llvm::dyn_cast<llvm::Constant>(mask);
  return constant != nullptr && constant->isAllOnesValue();
}

void Lanes::for_each_copy(const Shape& shape, llvm::function_ref<void(int row, int part)> visit) const {
  for (int row = 0; row < gang.rows_of(shape); ++row)
    for (int part = 0; part < gang.parts_of(shape); ++part) visit(row, part);
}

void Lanes::define(const llvm::Value* value, llvm::function_ref<llvm::Value*(int row, int part)> make) {
  llvm::SmallVector<llvm::Value*, 4> made;
  for_each_copy(shapes[value], [&](int row, int part) { made.push_back(make(row, part)); });
  copies_[value] = std::move(made);
}

llvm::Value* Lanes::copy(llvm::Value* value, int row, int part) {
  // Undefined values become zero, since idle lanes may carry them into a mask.
  if (llvm::isa<llvm::UndefValue>(value)) return llvm::Constant::getNullValue(value->getType());
  if (llvm::isa<llvm::Constant>(value)) return value;
  const Shape shape = shapes[value];
  return copies_.at(
      value)[(shape.per_row ? row : 0) * gang.parts_of(shape) + (shape.is_varying() ? part : 0)];
}

llvm::Value* Lanes::offset(llvm::Value* value, std::int64_t amount) {
  if (amount == 0) return value;
  if (value->getType()->isPtrOrPtrVectorTy()) return builder.CreatePtrAdd(value, builder.getInt64(amount));
  return builder.CreateAdd(value, llvm::ConstantInt::get(value->getType(), amount, /*IsSigned=*/true));
}

llvm::Value* Lanes::scalar(llvm::Value* value, int row, int part) {
  const auto stride = static_cast<std::uint64_t>(shapes[value].stride.value());
  return offset(copy(value, row, 0), static_cast<std::int64_t>(stride * part * gang.lanes));
}

llvm::Value* Lanes::vector(llvm::Value* value, int row, int part) {
  const Shape shape = shapes[value];
  if (shape.is_varying()) return copy(value, row, part);
  llvm::Value* first = copy(value, row, 0);
  if (shape.is_same_in_row()) return builder.CreateVectorSplat(gang.lanes, first);
  const bool is_pointer = first->getType()->isPointerTy();
  llvm::SmallVector<llvm::Constant*> steps;
  for (int lane = 0; lane < gang.lanes; ++lane) {
    steps.push_back(
        llvm::ConstantInt::get(is_pointer ? builder.getInt64Ty() : first->getType(),
                               static_cast<std::uint64_t>(*shape.stride) * (part * gang.lanes + lane)));
  }
  llvm::Value* offsets = llvm::ConstantVector::get(steps);
  return is_pointer ? builder.CreatePtrAdd(first, offsets)
                    : builder.CreateAdd(builder.CreateVectorSplat(gang.lanes, first), offsets);
}

llvm::AllocaInst* Lanes::variable(llvm::Type* type) {
  llvm::BasicBlock& entry = builder.GetInsertBlock()->getParent()->getEntryBlock();
  return llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
}

/// Through the stack, since loads are plentiful and moves out of vector registers are not. A vector goes
/// there as soon as it is made, so that the stores of a whole gang have landed before its first load.
EachLane Lanes::take_apart(llvm::Value* vector) {
  auto* made = llvm::dyn_cast<llvm::Instruction>(vector);
  llvm::AllocaInst*& place = on_stack_[vector];
  if (place == nullptr || made == nullptr) {
    place = variable(vector->getType());
    const llvm::IRBuilderBase::InsertPointGuard here(builder);
    if (made != nullptr)
      builder.SetInsertPoint(made->getParent(), llvm::isa<llvm::PHINode>(made)
                                                    ? made->getParent()->getFirstInsertionPt()
                                                    : std::next(made->getIterator()));
    builder.CreateStore(vector, place, /*isVolatile=*/true);
  }
  // Volatile, as loading a lane again is cheaper than keeping it for a second gather.
  return [this, array = place, element = vector->getType()->getScalarType()](int lane) {
    return builder.CreateLoad(element, builder.CreateConstGEP1_32(element, array, lane), /*isVolatile=*/true);
  };
}

/// Masks that only tell rows apart are combined as scalars.
llvm::Value* Lanes::combine(llvm::Instruction::BinaryOps operation, llvm::Value* left, llvm::Value* right) {
  llvm::Value* whole_left = llvm::getSplatValue(left);
  llvm::Value* whole_right = llvm::getSplatValue(right);
  if (whole_left == nullptr || whole_right == nullptr) return builder.CreateBinOp(operation, left, right);
  return builder.CreateVectorSplat(gang.lanes, builder.CreateBinOp(operation, whole_left, whole_right));
}

llvm::Value* Lanes::unite(llvm::ArrayRef<llvm::Value*> vectors) {
  if (const auto* full = llvm::find_if(vectors, is_full); full != vectors.end()) return *full;
  const llvm::SmallSetVector<llvm::Value*, 8> distinct(vectors.begin(), vectors.end());
  const auto all = distinct.getArrayRef();
  if (all.size() == 1) return all.front();
  llvm::Value* first_half = unite(all.take_front(all.size() / 2));
  return combine(llvm::Instruction::Or, first_half, unite(all.drop_front(all.size() / 2)));
}

llvm::Value* Lanes::complement(llvm::Value* mask) {
  return combine(llvm::Instruction::Xor, mask, llvm::Constant::getAllOnesValue(mask->getType()));
}

llvm::Value* Lanes::mask_for(const Mask& mask, const Shape& shape, int row, int part) {
  if (shape.per_row) return mask[row * gang.parts + part];
  Mask column;
  for (int other = 0; other < gang.rows; ++other) column.push_back(mask[other * gang.parts + part]);
  return unite(column);
}

llvm::Value* Lanes::any(llvm::ArrayRef<llvm::Value*> vectors) {
  llvm::Value* united = unite(vectors);
  if (llvm::Value* common = llvm::getSplatValue(united)) return common;
  return builder.CreateIsNotNull(builder.CreateBitCast(united, builder.getIntNTy(gang.lanes)));
}

llvm::Value* Lanes::is_needed(const Mask& mask, const Shape& shape, int row) {
  const auto row_of = [&](int index) {
    return llvm::ArrayRef(mask).slice(std::size_t{1} * index * gang.parts, gang.parts);
  };
  const bool are_rows_alike =
      llvm::all_of(llvm::seq(gang.rows), [&](int other) { return row_of(other) == row_of(0); });
  return !shape.per_row || are_rows_alike ? builder.getTrue() : any(row_of(row));
}

llvm::Value* Lanes::safe_pointer(llvm::Value* pointer, llvm::Type* accessed, const Mask& mask,
                                 const Shape& shape, int row) {
  llvm::Value* needed = is_needed(mask, shape, row);
  return is_full(needed) ? scalar(pointer, row)
                         : builder.CreateSelect(needed, scalar(pointer, row), variable(accessed));
}

}  // namespace kiln::gen
