#include "cpu/widen.hpp"

#include "cpu/atomics.hpp"
#include "cpu/library.hpp"
#include "item.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicInst.h>

namespace kiln::gen {
namespace {

bool can_trap(const llvm::Instruction& instruction) {
  return instruction.isIntDivRem() && !llvm::isSafeToSpeculativelyExecute(&instruction);
}

/// A copy without what it promised about operands that idle lanes now share.
llvm::Instruction* plain_copy(const llvm::Instruction& instruction) {
  llvm::Instruction* copy = instruction.clone();
  copy->dropPoisonGeneratingAnnotations();
  copy->dropUBImplyingAttrsAndMetadata();
  return copy;
}

/// No instruction set divides vectors of integers, but a double holds any 32-bit quotient exactly enough
/// for truncation, and cannot trap.
llvm::Value* divide_as_reals(llvm::IRBuilder<>& builder, unsigned opcode, llvm::Value* dividend,
                             llvm::Value* divisor, bool is_shared) {
  const bool is_signed = opcode == llvm::Instruction::SDiv || opcode == llvm::Instruction::SRem;
  llvm::Type* type = dividend->getType();
  llvm::Type* real =
      type->getWithNewType(type->getScalarSizeInBits() <= 16 ? builder.getFloatTy() : builder.getDoubleTy());
  const auto to_real = [&](llvm::Value* value) {
    return is_signed ? builder.CreateSIToFP(value, real) : builder.CreateUIToFP(value, real);
  };
  llvm::Value* numerator = to_real(dividend);
  llvm::Value* ratio = nullptr;
  if (is_shared) {
    // Half a unit away from zero, no quotient is near enough to an integer for the reciprocal's error to
    // show.
    llvm::Value* half = llvm::ConstantFP::get(real, 0.5);
    numerator = builder.CreateFAdd(numerator, is_signed ? builder.CreateCopySign(half, numerator) : half);
    ratio =
        builder.CreateFMul(numerator, builder.CreateFDiv(llvm::ConstantFP::get(real, 1), to_real(divisor)));
  } else {
    ratio = builder.CreateFDiv(numerator, to_real(divisor));
  }
  llvm::Value* quotient = is_signed ? builder.CreateFPToSI(ratio, type) : builder.CreateFPToUI(ratio, type);
  if (opcode == llvm::Instruction::SDiv || opcode == llvm::Instruction::UDiv) return quotient;
  return builder.CreateSub(dividend, builder.CreateMul(quotient, divisor));
}

}  // namespace

bool is_cheap_when_idle(const llvm::Instruction& instruction) {
  // A masked access to a page that is not there is safe, but takes hundreds of cycles.
  if (instruction.mayReadOrWriteMemory()) return false;
  if (llvm::isa<llvm::CallInst>(instruction))
    return llvm::isa<llvm::IntrinsicInst>(instruction) || calls(instruction, unwrapped_index);
  return llvm::isSafeToSpeculativelyExecute(&instruction);
}

llvm::Value* Widener::as_scalar(llvm::Instruction& instruction, const Mask& mask, int row) {
  llvm::IRBuilder<>& builder = lanes_.builder;
  if (calls(instruction, unwrapped_index))
    return builder.CreateSExt(lanes_.scalar(instruction.getOperand(0), row), instruction.getType());
  if (auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction); call != nullptr && is_vector_math(*call))
    return builder.CreateExtractElement(as_vector_call(*call, row, 0), std::uint64_t{0});
  llvm::Instruction* copy = plain_copy(instruction);
  for (llvm::Use& operand : copy->operands()) operand.set(lanes_.scalar(operand, row));
  if (can_trap(instruction)) {
    copy->setOperand(
        1, builder.CreateSelect(lanes_.is_needed(mask, lanes_.shapes[&instruction], row), copy->getOperand(1),
                                llvm::ConstantInt::get(copy->getType(), 1)));
  }
  return builder.Insert(copy, instruction.getName());
}

llvm::Value* Widener::as_vector_call(llvm::CallInst& call, int row, int part) {
  llvm::IRBuilder<>& builder = lanes_.builder;
  const llvm::Intrinsic::ID id = call.getIntrinsicID();
  llvm::SmallVector<llvm::Value*> arguments;
  for (const llvm::Use& argument : call.args()) {
    const bool stays_scalar = llvm::isVectorIntrinsicWithScalarOpAtArg(id, argument.getOperandNo());
    arguments.push_back(stays_scalar ? argument.get() : lanes_.vector(argument, row, part));
  }
  llvm::Type* type = lanes_.vector_of(call.getType());
  if (calls(call, unwrapped_index)) return builder.CreateSExt(arguments.front(), type);
  if (is_vector_math(call)) return call_vector_math(builder, call, arguments, lanes_.target);
  return builder.CreateIntrinsic(type, id, arguments,
                                 llvm::isa<llvm::FPMathOperator>(call) ? &call : nullptr);
}

llvm::Value* Widener::as_vector(llvm::Instruction& instruction, llvm::Value* mask, int row, int part) {
  llvm::IRBuilder<>& builder = lanes_.builder;
  if (auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction)) {
    const bool has_vector_form =
        llvm::isa<llvm::IntrinsicInst>(call) || calls(*call, unwrapped_index) || is_vector_math(*call);
    return has_vector_form ? as_vector_call(*call, row, part) : lane_by_lane(instruction, mask, row, part);
  }
  // The vector of a `cmpxchg` holds just the old values.
  if (llvm::isa<llvm::ExtractValueInst>(instruction))
    return lanes_.vector(instruction.getOperand(0), row, part);

  if (instruction.isIntDivRem() && instruction.getType()->getIntegerBitWidth() <= 32 &&
      !llvm::isa<llvm::Constant>(instruction.getOperand(1))) {
    llvm::Value* dividend = lanes_.vector(instruction.getOperand(0), row, part);
    return divide_as_reals(builder, instruction.getOpcode(), dividend,
                           lanes_.vector(instruction.getOperand(1), row, part),
                           lanes_.shapes[instruction.getOperand(1)].is_same_in_row());
  }

  llvm::Instruction* copy = plain_copy(instruction);
  copy->mutateType(lanes_.vector_of(instruction.getType()));
  const bool is_address = llvm::isa<llvm::GetElementPtrInst>(instruction);
  bool has_vector = false;
  for (llvm::Use& operand : llvm::reverse(copy->operands())) {
    // A scalar base lets a gather use narrow indices, and struct indices have to be scalars.
    const bool stays_scalar =
        is_address && lanes_.shapes[operand].is_same_in_row() && (has_vector || operand.getOperandNo() != 0);
    operand.set(stays_scalar ? lanes_.scalar(operand, row) : lanes_.vector(operand, row, part));
    has_vector |= !stays_scalar;
  }
  if (can_trap(instruction) && !is_full(mask))
    copy->setOperand(
        1, builder.CreateSelect(mask, copy->getOperand(1), llvm::ConstantInt::get(copy->getType(), 1)));
  return builder.Insert(copy, instruction.getName());
}

llvm::Value* Widener::lane_by_lane(llvm::Instruction& instruction, llvm::Value* mask, int row, int part) {
  llvm::IRBuilder<>& builder = lanes_.builder;
  llvm::Type* type = llvm::isa<llvm::AtomicCmpXchgInst>(instruction) ? instruction.getOperand(1)->getType()
                                                                     : instruction.getType();
  // Operands and results go through memory, where a lane can be picked at run time.
  llvm::Instruction* copy = plain_copy(instruction);
  llvm::SmallVector<std::pair<llvm::Use*, llvm::Value*>> spilled;
  const auto stored_type = [&](llvm::Type* element) {
    return element->isIntegerTy()
               ? builder.getIntNTy(std::max<unsigned>(8, llvm::PowerOf2Ceil(element->getIntegerBitWidth())))
               : element;
  };
  for (llvm::Use& operand : copy->operands()) {
    if (lanes_.shapes[operand].is_same_in_row()) {
      operand.set(lanes_.scalar(operand, row));
      continue;
    }
    llvm::Type* vector = lanes_.vector_of(stored_type(operand->getType()));
    spilled.emplace_back(&operand, lanes_.variable(vector));
    builder.CreateStore(builder.CreateZExtOrBitCast(lanes_.vector(operand, row, part), vector),
                        spilled.back().second);
  }
  llvm::AllocaInst* results = instruction.use_empty() ? nullptr : lanes_.variable(lanes_.vector_of(type));
  llvm::Value* active = builder.CreateZExt(builder.CreateBitCast(mask, builder.getIntNTy(lanes_.gang.lanes)),
                                           builder.getInt64Ty());

  llvm::BasicBlock* before = builder.GetInsertBlock();
  auto* body = llvm::BasicBlock::Create(builder.getContext(), "", before->getParent());
  auto* after = llvm::BasicBlock::Create(builder.getContext(), "", before->getParent());
  builder.CreateCondBr(builder.CreateIsNull(active), after, body);
  builder.SetInsertPoint(body);
  llvm::PHINode* left = builder.CreatePHI(builder.getInt64Ty(), 2);
  llvm::Value* lane = builder.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, left, builder.getTrue());
  for (const auto& [operand, array] : spilled) {
    llvm::Type* stored = stored_type(operand->get()->getType());
    operand->set(builder.CreateTruncOrBitCast(
        builder.CreateLoad(stored, builder.CreateGEP(stored, array, lane)), operand->get()->getType()));
  }
  llvm::Value* result = builder.Insert(copy);
  if (results != nullptr)
    builder.CreateStore(type == copy->getType() ? result : builder.CreateExtractValue(result, 0),
                        builder.CreateGEP(type, results, lane));
  llvm::Value* rest = builder.CreateAnd(left, builder.CreateSub(left, builder.getInt64(1)));
  left->addIncoming(active, before);
  left->addIncoming(rest, body);
  builder.CreateCondBr(builder.CreateIsNull(rest), after, body);
  builder.SetInsertPoint(after);
  return results != nullptr ? builder.CreateFreeze(builder.CreateLoad(results->getAllocatedType(), results))
                            : nullptr;
}

void Widener::widen(llvm::BasicBlock& block, const Mask& mask) {
  memory_.plan(block, mask);
  for (llvm::Instruction& instruction :
       llvm::make_range(block.getFirstNonPHIIt(), block.getTerminator()->getIterator())) {
    const Shape shape = lanes_.shapes[&instruction];
    lanes_.builder.SetCurrentDebugLocation(instruction.getDebugLoc());
    if (llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction) && !runs_per_item(instruction)) {
      memory_.widen(instruction, mask);
      continue;
    }
    auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction);
    if (update != nullptr && widen_update(lanes_, *update, mask)) continue;
    lanes_.define(&instruction, [&](int row, int part) {
      if (!shape.is_varying()) return as_scalar(instruction, mask, row);
      llvm::Value* active = lanes_.mask_for(mask, shape, row, part);
      return runs_per_item(instruction) ? lane_by_lane(instruction, active, row, part)
                                        : as_vector(instruction, active, row, part);
    });
  }
}

}  // namespace kiln::gen
