#include "analyse/evaluator.hpp"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>

namespace kiln::gen {

llvm::Function* add_host_function(const Item& item, llvm::Type* result, unsigned pointers,
                                  const llvm::Twine& symbol) {
  const llvm::SmallVector<llvm::Type*> parameters(pointers, llvm::PointerType::get(result->getContext(), 0));
  return llvm::Function::Create(llvm::FunctionType::get(result, parameters, false),
                                llvm::Function::ExternalLinkage, symbol, item.function->getParent());
}

llvm::Value* saturate(llvm::IRBuilder<>& builder, llvm::Value* wide, std::int64_t limit) {
  wide = builder.CreateBinaryIntrinsic(llvm::Intrinsic::smin, wide,
                                       llvm::ConstantInt::getSigned(wide->getType(), limit));
  wide = builder.CreateBinaryIntrinsic(llvm::Intrinsic::smax, wide,
                                       llvm::ConstantInt::getSigned(wide->getType(), -limit));
  return builder.CreateTrunc(wide, builder.getInt64Ty());
}

std::array<llvm::Value*, 3> load_triple(llvm::IRBuilder<>& builder, llvm::Value* object, std::size_t offset) {
  std::array<llvm::Value*, 3> values{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    values[axis] = builder.CreateLoad(
        builder.getInt64Ty(),
        builder.CreatePtrAdd(object, builder.getInt64(offset + axis * sizeof(std::int64_t))));
  }
  return values;
}

std::vector<llvm::Value*> load_inputs(llvm::IRBuilder<>& builder, const Item& item, llvm::Value* block,
                                      llvm::Value* extent) {
  std::vector<llvm::Value*> values;
  for (const auto [input, argument] : llvm::zip_first(item.inputs, item.function->args())) {
    llvm::Value* value = nullptr;
    if (input.is(Position::extent) && extent != nullptr) {
      value = builder.CreateTrunc(load_triple(builder, extent, offsetof(Extent, size))[input.index],
                                  argument.getType());
    } else if (input.kind != Input::Kind::position && input.kind != Input::Kind::variable) {
      const Slot& slot = item.declaration->slots[input.index];
      const std::size_t within = input.kind == Input::Kind::length ? offsetof(detail::RawSpan, size) : 0;
      value = builder.CreatePtrAdd(block, builder.getInt64(slot.offset + within));
      if (input.kind != Input::Kind::address || slot.kind != SlotKind::scalar)
        value = builder.CreateAlignedLoad(argument.getType(), value, llvm::Align(1), argument.getName());
    }
    values.push_back(value);
  }
  return values;
}

llvm::Value* are_buffers_apart(llvm::IRBuilder<>& builder, const Item& item,
                               llvm::ArrayRef<llvm::Value*> inputs) {
  struct Bytes {
    llvm::Value *begin, *end;
    bool is_read_only;
  };
  std::vector<Bytes> buffers;
  llvm::Value* are_apart = builder.getTrue();
  for (const llvm::Argument& argument : item.function->args()) {
    const Slot* slot = item.slot_at(&argument);
    if (slot == nullptr || slot->kind != SlotKind::buffer || argument.use_empty()) continue;
    llvm::Value* begin = inputs[argument.getArgNo()];
    llvm::Value* end = builder.CreatePtrAdd(
        begin, builder.CreateMul(inputs[argument.getArgNo() + 1], builder.getInt64(slot->element.size)));
    for (const Bytes& other : buffers) {
      if (other.is_read_only && slot->is_read_only) continue;
      llvm::Value* is_before = builder.CreateICmpULE(end, other.begin);
      are_apart =
          builder.CreateAnd(builder.CreateOr(is_before, builder.CreateICmpULE(other.end, begin)), are_apart);
    }
    buffers.push_back({begin, end, slot->is_read_only});
  }
  return are_apart;
}

std::optional<std::pair<int, std::int64_t>> only_axis(const Polynomial& polynomial) {
  const auto is_id = [](const auto& term) { return term.first.is_thread_id(); };
  if (llvm::count_if(polynomial.terms, is_id) != 1) return std::nullopt;
  const auto& [variable, coefficient] = *llvm::find_if(polynomial.terms, is_id);
  const auto slope = as_constant(coefficient);
  if (!slope || *slope != static_cast<std::int32_t>(*slope)) return std::nullopt;
  return std::pair(variable.axis, *slope);
}

llvm::Value* Evaluator::copy(llvm::Value* value) {
  if (const auto* argument = llvm::dyn_cast<llvm::Argument>(value)) return inputs_[argument->getArgNo()];
  auto* original = llvm::dyn_cast<llvm::Instruction>(value);
  if (original == nullptr) return value;
  if (llvm::Value* known = copies_.lookup(value)) return known;
  llvm::Instruction* result = original->clone();
  for (llvm::Use& operand : result->operands()) operand.set(copy(operand));
  // The kernel may never get here with these arguments, so the copy must be harmless for all.
  result->dropPoisonGeneratingAnnotations();
  result->dropUnknownNonDebugMetadata();
  result->setDebugLoc({});
  if (result->isIntDivRem()) {
    llvm::Value* divisor = result->getOperand(1);
    llvm::Type* type = divisor->getType();
    llvm::Value* traps = builder_.CreateIsNull(divisor);
    if (result->getOpcode() == llvm::Instruction::SDiv || result->getOpcode() == llvm::Instruction::SRem) {
      llvm::Value* is_lowest = builder_.CreateICmpEQ(
          result->getOperand(0), builder_.getInt(llvm::APInt::getSignedMinValue(type->getIntegerBitWidth())));
      traps = builder_.CreateOr(
          traps, builder_.CreateAnd(is_lowest,
                                    builder_.CreateICmpEQ(divisor, llvm::Constant::getAllOnesValue(type))));
    }
    result->setOperand(1, builder_.CreateSelect(traps, llvm::ConstantInt::get(type, 1), divisor));
  }
  builder_.Insert(result);
  return copies_[value] = result->getType()->isPointerTy() ? result : builder_.CreateFreeze(result);
}

llvm::Value* Evaluator::evaluate(const llvm::SCEV* expression) {
  const auto fold = [&](llvm::Instruction::BinaryOps opcode) {
    llvm::Value* result = evaluate(expression->operands().front());
    for (const llvm::SCEV* operand : expression->operands().drop_front())
      result = builder_.CreateBinOp(opcode, result, evaluate(operand));
    return result;
  };
  switch (expression->getSCEVType()) {
    case llvm::scConstant: return llvm::cast<llvm::SCEVConstant>(expression)->getValue();
    case llvm::scUnknown: return copy(llvm::cast<llvm::SCEVUnknown>(expression)->getValue());
    case llvm::scAddExpr: return fold(llvm::Instruction::Add);
    case llvm::scMulExpr: return fold(llvm::Instruction::Mul);
    case llvm::scSignExtend:
    case llvm::scZeroExtend:
    case llvm::scTruncate:
      return builder_.CreateIntCast(evaluate(expression->operands().front()), expression->getType(),
                                    expression->getSCEVType() == llvm::scSignExtend);
    default: llvm::report_fatal_error("a linear form holds more than sums and products");
  }
}

llvm::Value* Evaluator::crossing(std::int64_t slope, llvm::Value* constant) {
  // Rising, it holds from -floor(constant / slope); falling, until floor(constant / -slope).
  const std::int64_t divisor = std::abs(slope);
  llvm::Value* quotient = saturate(builder_, constant, INT64_MAX - divisor);
  if (divisor != 1) {
    llvm::Value* bias = builder_.CreateAnd(builder_.CreateAShr(quotient, 63), divisor - 1);
    quotient = builder_.CreateSDiv(builder_.CreateSub(quotient, bias), builder_.getInt64(divisor));
  }
  return slope > 0 ? builder_.CreateNeg(quotient) : builder_.CreateAdd(quotient, builder_.getInt64(1));
}

Span Evaluator::range(const Variable& variable, const IdBox& box) {
  if (variable.loop != nullptr) {
    const Inequality continuing = analysis_.continuing(*variable.loop).value().edge;
    llvm::Value* last =
        crossing(as_constant(continuing.terms.front().second).value(), evaluate(continuing.constant));
    last = builder_.CreateBinaryIntrinsic(llvm::Intrinsic::smax, last, builder_.getInt64(0));
    return {builder_.getInt64(0), builder_.CreateAdd(last, builder_.getInt64(1))};
  }
  if (variable.position == Position::local_id)
    return {builder_.getInt64(0), builder_.getInt64(analysis_.item().group[variable.axis])};
  return (variable.position == Position::group_id ? groups_ : box)[variable.axis];
}

llvm::Value* Evaluator::extreme(const Polynomial& polynomial, const IdBox& box, bool is_greatest) {
  llvm::Type* exact = builder_.getInt128Ty();
  llvm::Value* sum = builder_.CreateSExt(evaluate(polynomial.constant), exact);
  for (const auto& [variable, expression] : polynomial.terms) {
    const Span values = range(variable, box);
    llvm::Value* coefficient = evaluate(expression);
    llvm::Value* wants_last =
        is_greatest ? builder_.CreateIsNotNeg(coefficient) : builder_.CreateIsNeg(coefficient);
    llvm::Value* corner =
        builder_.CreateSelect(wants_last, builder_.CreateSub(values.end, builder_.getInt64(1)), values.begin);
    corner = builder_.CreateSExt(corner, exact);
    sum = builder_.CreateAdd(sum, builder_.CreateMul(builder_.CreateSExt(coefficient, exact), corner));
  }
  return sum;
}

IdBox Evaluator::narrow(IdBox box, llvm::ArrayRef<Inequality> inequalities) {
  const auto smaller = [&](llvm::Value* a, llvm::Value* b) {
    return builder_.CreateBinaryIntrinsic(llvm::Intrinsic::smin, a, b);
  };
  const auto larger = [&](llvm::Value* a, llvm::Value* b) {
    return builder_.CreateBinaryIntrinsic(llvm::Intrinsic::smax, a, b);
  };
  for (const Inequality& inequality : inequalities) {
    const auto axis = only_axis(inequality);
    if (!axis) continue;
    Polynomial rest = inequality;
    llvm::erase_if(rest.terms, [](const auto& term) { return term.first.is_thread_id(); });
    llvm::Value* edge = crossing(axis->second, extreme(rest, box, /*is_greatest=*/false));
    Span& span = box[axis->first];
    edge = larger(smaller(edge, span.end), span.begin);
    (axis->second > 0 ? span.begin : span.end) = edge;
  }
  llvm::Value* holds = builder_.getTrue();
  for (const Span& span : box)
    holds = builder_.CreateAnd(builder_.CreateICmpSLT(span.begin, span.end), holds);
  for (const Inequality& inequality : inequalities)
    if (!only_axis(inequality))
      holds =
          builder_.CreateAnd(builder_.CreateIsNotNeg(extreme(inequality, box, /*is_greatest=*/false)), holds);
  box[0].end = builder_.CreateSelect(holds, box[0].end, box[0].begin);
  return box;
}

}  // namespace kiln::gen
