#include "analyse/linear.hpp"

#include "support/passes.hpp"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>

namespace kiln::gen {
namespace {

constexpr unsigned exact_bits = 128;
/// Long chains of wrapping arithmetic are hashes, not indices.
constexpr std::size_t most_conditions = 16;

/// A pointer that each repeat of a loop moves by a constant, as in a range-based `for`.
struct PointerWalk {
  const llvm::Loop* loop;
  llvm::Value* first;
  std::int64_t step;
};

std::optional<PointerWalk> as_walk(const llvm::Value& pointer, const llvm::LoopInfo& loops) {
  const auto* phi = llvm::dyn_cast<llvm::PHINode>(&pointer);
  if (phi == nullptr || !loops.isLoopHeader(phi->getParent())) return std::nullopt;
  const llvm::Loop* loop = loops.getLoopFor(phi->getParent());
  llvm::BasicBlock* entering = nullptr;
  llvm::BasicBlock* latch = nullptr;
  llvm::APInt step(64, 0);
  if (!loop->getIncomingAndBackEdge(entering, latch) ||
      phi->getIncomingValueForBlock(latch)->stripAndAccumulateConstantOffsets(phi->getDataLayout(), step,
                                                                              true) != phi ||
      step.isZero())
    return std::nullopt;
  return PointerWalk{loop, phi->getIncomingValueForBlock(entering), step.getSExtValue()};
}

}  // namespace

std::optional<std::int64_t> as_constant(const llvm::SCEV* expression) {
  const auto* constant = llvm::dyn_cast_or_null<llvm::SCEVConstant>(expression);
  return constant != nullptr ? constant->getAPInt().trySExtValue() : std::nullopt;
}

llvm::Value* accessed_pointer(llvm::Instruction& instruction) {
  if (llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(instruction)) return instruction.getOperand(0);
  return llvm::getLoadStorePointerOperand(&instruction);
}

llvm::Type* accessed_type(llvm::Instruction& instruction) {
  if (llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(instruction))
    return instruction.getOperand(1)->getType();
  return llvm::getLoadStoreType(&instruction);
}

std::int64_t accessed_bytes(llvm::Instruction& instruction) {
  return static_cast<std::int64_t>(instruction.getDataLayout().getTypeStoreSize(accessed_type(instruction)));
}

std::optional<std::int64_t> FunctionFacts::distance(llvm::Instruction& from, llvm::Instruction& to) {
  return as_constant(
      algebra.getMinusSCEV(algebra.getSCEV(accessed_pointer(to)), algebra.getSCEV(accessed_pointer(from))));
}

const llvm::SCEV* Polynomial::coefficient(const Variable& variable) const {
  const auto found = llvm::find_if(terms, [&](const auto& term) { return term.first == variable; });
  return found != terms.end() ? found->second : nullptr;
}

LinearAnalysis::LinearAnalysis(const Item& item) : item_(item), facts_(*item.function) {}

const llvm::SCEV* LinearAnalysis::number(std::int64_t value) {
  return algebra_.getConstant(llvm::APInt(64, value, /*isSigned=*/true));
}

bool LinearAnalysis::is_fixed(const llvm::Value* value) {
  if (const Input* input = item_.input_of(value))
    return input->kind == Input::Kind::value || input->kind == Input::Kind::length ||
           input->is(Position::extent);
  const auto* instruction = llvm::dyn_cast<llvm::Instruction>(value);
  if (instruction == nullptr) return llvm::isa<llvm::ConstantInt, llvm::ConstantFP, llvm::Function>(value);
  if (const auto known = fixed_.find(value); known != fixed_.end()) return known->second;
  bool result = false;
  if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(value)) {
    const Slot* slot = item_.slot_at(load->getPointerOperand()->stripInBoundsConstantOffsets());
    result = slot != nullptr && slot->kind == SlotKind::scalar && llvm::isSafeToSpeculativelyExecute(load);
  } else if (llvm::isa<llvm::BinaryOperator, llvm::UnaryOperator, llvm::CastInst, llvm::CmpInst,
                       llvm::SelectInst, llvm::FreezeInst, llvm::IntrinsicInst>(value)) {
    result =
        llvm::all_of(instruction->operands(), [&](const llvm::Value* operand) { return is_fixed(operand); });
  }
  return fixed_[value] = result;
}

Linear LinearAnalysis::leaf(llvm::Value* value, bool is_signed) {
  const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(value);
  const llvm::SCEV* narrow = constant != nullptr ? algebra_.getSCEV(value) : algebra_.getUnknown(value);
  llvm::Type* wide = llvm::Type::getInt64Ty(value->getContext());
  Linear result;
  result.constant =
      is_signed ? algebra_.getNoopOrSignExtend(narrow, wide) : algebra_.getNoopOrZeroExtend(narrow, wide);
  const bool is_positive = constant != nullptr && !constant->isNegative();
  result.is_exact_signed = is_signed || is_positive;
  result.is_exact_unsigned = !is_signed || is_positive;
  return result;
}

Linear LinearAnalysis::add(Linear left, const Linear& right, const llvm::SCEV* factor) {
  left.constant = algebra_.getAddExpr(left.constant, algebra_.getMulExpr(right.constant, factor));
  for (const auto& [variable, coefficient] : right.terms) {
    auto term =
        llvm::find_if(left.terms, [&, &wanted = variable](const auto& t) { return t.first == wanted; });
    if (term == left.terms.end()) term = left.terms.insert(term, {variable, number(0)});
    term->second = algebra_.getAddExpr(term->second, algebra_.getMulExpr(coefficient, factor));
    if (term->second->isZero()) left.terms.erase(term);
  }
  llvm::append_range(left.provided, right.provided);
  left.is_exact_signed &= right.is_exact_signed;
  left.is_exact_unsigned &= right.is_exact_unsigned;
  return assumes_zero_origin_ ? with_thread_ids(std::move(left)) : left;
}

Linear LinearAnalysis::with_thread_ids(Linear sum) {
  for (int axis = 0; axis < item_.dimensions; ++axis) {
    const Variable group{Position::group_id, axis};
    const Variable local{Position::local_id, axis};
    const llvm::SCEV* step = sum.coefficient(local);
    if (step == nullptr || sum.coefficient({.axis = axis}) != nullptr ||
        sum.coefficient(group) != algebra_.getMulExpr(step, number(item_.group[axis])))
      continue;
    llvm::erase_if(sum.terms, [&](const auto& term) { return term.first == group || term.first == local; });
    sum.terms.emplace_back(Variable{.axis = axis}, step);
    needs_zero_origin_ = true;
  }
  return sum;
}

std::optional<Linear> LinearAnalysis::derive_arithmetic(llvm::BinaryOperator& operation) {
  auto left = of(operation.getOperand(0));
  auto right = of(operation.getOperand(1));
  if (!left || !right) return std::nullopt;
  const auto* disjoint = llvm::dyn_cast<llvm::PossiblyDisjointInst>(&operation);
  const std::int64_t amount =
      right->terms.empty() ? as_constant(right->constant).value_or(INT64_MAX) : INT64_MAX;
  const auto scale = [&](const Linear& value, Linear factor) {
    const llvm::SCEV* by = std::exchange(factor.constant, number(0));
    return add(std::move(factor), value, by);
  };

  Linear result;
  const unsigned opcode = operation.getOpcode();
  if (opcode == llvm::Instruction::Add || (disjoint != nullptr && disjoint->isDisjoint())) {
    result = add(*left, *right, number(1));
  } else if (opcode == llvm::Instruction::Sub) {
    result = add(*left, *right, number(-1));
  } else if (opcode == llvm::Instruction::Xor && amount == -1) {
    result = add(*right, *left, number(-1));
  } else if (opcode == llvm::Instruction::Mul && (left->terms.empty() || right->terms.empty())) {
    result = right->terms.empty() ? scale(*left, *right) : scale(*right, *left);
  } else if (opcode == llvm::Instruction::Shl && amount >= 0 && amount < 63) {
    right->constant = number(std::int64_t{1} << amount);
    result = scale(*left, *right);
  } else {
    return std::nullopt;
  }
  if (llvm::isa<llvm::OverflowingBinaryOperator>(operation)) {
    result.is_exact_signed &= operation.hasNoSignedWrap();
    result.is_exact_unsigned &= operation.hasNoUnsignedWrap();
  }
  return result;
}

std::optional<Linear> LinearAnalysis::derive_counter(llvm::PHINode& phi) {
  const llvm::Loop* loop = loops_.getLoopFor(phi.getParent());
  llvm::BinaryOperator* next = nullptr;
  llvm::Value* first = nullptr;
  llvm::Value* increment = nullptr;
  if (loop == nullptr || loop->getHeader() != phi.getParent() ||
      !llvm::matchSimpleRecurrence(&phi, next, first, increment) ||
      next->getOpcode() != llvm::Instruction::Add || !loop->contains(next) || !is_fixed(increment))
    return std::nullopt;
  const auto start = of(first);
  auto step = of(increment);
  if (!start || !step) return std::nullopt;
  if (!step->constant->isZero()) step->terms.emplace_back(Variable{.loop = loop}, step->constant);
  step->constant = number(0);
  step->is_exact_signed &= next->hasNoSignedWrap();
  step->is_exact_unsigned &= next->hasNoUnsignedWrap();
  return add(*start, *step, number(1));
}

std::optional<Linear> LinearAnalysis::derive(llvm::Value* value) {
  const Input* input = item_.input_of(value);
  if (input != nullptr && input->kind == Input::Kind::position && !input->is(Position::extent)) {
    Linear id;
    id.terms = {{Variable{input->position, input->index}, number(1)}};
    id.constant = number(0);
    id.is_exact_unsigned = true;
    id.is_exact_signed = llvm::isKnownNonNegative(value, item_.function->getDataLayout());
    return id;
  }
  std::optional<Linear> result;
  if (auto* operation = llvm::dyn_cast<llvm::BinaryOperator>(value)) {
    result = derive_arithmetic(*operation);
  } else if (auto* phi = llvm::dyn_cast<llvm::PHINode>(value)) {
    result = derive_counter(*phi);
  } else if (llvm::isa<llvm::SExtInst, llvm::ZExtInst>(value)) {
    auto& extension = *llvm::cast<llvm::CastInst>(value);
    const bool is_zero_extension = llvm::isa<llvm::ZExtInst>(value);
    const auto narrow = of(extension.getOperand(0));
    const bool is_positive = is_zero_extension && extension.hasNonNeg();
    result = extended(extension.getOperand(0),
                      !is_zero_extension || (is_positive && narrow && narrow->is_exact_signed));
    if (result) result->is_exact_signed = true;
    if (result) result->is_exact_unsigned = is_zero_extension;
  } else if (auto* truncation = llvm::dyn_cast<llvm::TruncInst>(value)) {
    result = of(truncation->getOperand(0));
    if (result) result->is_exact_signed = result->is_exact_unsigned = false;
  }
  if (result || !is_fixed(value)) return result;
  const bool is_unsigned = input != nullptr && input->kind == Input::Kind::value &&
                           item_.declaration->slots[input->index].element.number != Number::signed_integer;
  return leaf(value, !is_unsigned);
}

std::optional<Linear> LinearAnalysis::of(llvm::Value* value) {
  if (!value->getType()->isIntegerTy() || value->getType()->getIntegerBitWidth() > 64) return std::nullopt;
  if (llvm::Value* replacement = assumed_.lookup(value)) return of(replacement);
  if (const auto known = known_.find(value); known != known_.end()) return known->second;
  auto result = derive(value);
  if (result && result->provided.size() > most_conditions) result.reset();
  return known_[value] = std::move(result);
}

void LinearAnalysis::assume_equal(const llvm::Value* value, llvm::Value* replacement) {
  assumed_[value] = replacement;
  std::erase_if(known_, [](const auto& known) { return !known.second; });
}

std::vector<Inequality> LinearAnalysis::within(const Linear& value, const llvm::APInt& low,
                                               const llvm::APInt& high) {
  const llvm::SCEV* constant = algebra_.getSignExtendExpr(
      value.constant, llvm::Type::getIntNTy(item_.function->getContext(), exact_bits));
  Inequality above{
      {value.terms, algebra_.getMinusSCEV(constant, algebra_.getConstant(low.sext(exact_bits)))}};
  Inequality below{
      {value.terms, algebra_.getMinusSCEV(algebra_.getConstant(high.zext(exact_bits)), constant)}};
  for (auto& term : below.terms) term.second = algebra_.getNegativeSCEV(term.second);
  return {above, below};
}

std::optional<Linear> LinearAnalysis::extended(llvm::Value* value, bool is_signed) {
  auto result = of(value);
  if (!result || (is_signed ? result->is_exact_signed : result->is_exact_unsigned)) return result;
  const unsigned bits = value->getType()->getIntegerBitWidth();
  if (is_fixed(value)) return leaf(value, is_signed);
  if (bits < 64) {
    llvm::append_range(result->provided, is_signed ? within(*result, llvm::APInt::getSignedMinValue(bits),
                                                            llvm::APInt::getSignedMaxValue(bits))
                                                   : within(*result, llvm::APInt::getZero(bits),
                                                            llvm::APInt::getMaxValue(bits)));
  }
  return result;
}

std::optional<Region> LinearAnalysis::where(llvm::CmpInst::Predicate relation, llvm::Value* left,
                                            llvm::Value* right) {
  if (llvm::ICmpInst::isLT(relation) || llvm::ICmpInst::isLE(relation))
    return where(llvm::CmpInst::getSwappedPredicate(relation), right, left);
  const bool is_signed = llvm::CmpInst::isSigned(relation);
  llvm::Type* exact = llvm::Type::getIntNTy(left->getContext(), exact_bits);
  Region region;
  region.edge.constant =
      algebra_.getConstant(exact, llvm::ICmpInst::isGT(relation) ? -1 : 0, /*isSigned=*/true);
  Linear difference;
  difference.constant = number(0);
  for (const auto& [operand, sign] : {std::pair(left, 1), std::pair(right, -1)}) {
    const auto value = extended(operand, is_signed);
    if (!value) return std::nullopt;
    // A fixed operand is exactly its 64 bits. Coefficients may have wrapped, so any other must be in range.
    const bool is_number = value->terms.empty() && value->provided.empty();
    const llvm::SCEV* constant = is_number && !is_signed ? algebra_.getZeroExtendExpr(value->constant, exact)
                                                         : algebra_.getSignExtendExpr(value->constant, exact);
    if (!is_number)
      llvm::append_range(region.provided,
                         within(*value, is_signed ? llvm::APInt::getSignedMinValue(64) : llvm::APInt(64, 0),
                                llvm::APInt::getSignedMaxValue(64)));
    region.edge.constant =
        algebra_.getAddExpr(region.edge.constant, sign == 1 ? constant : algebra_.getNegativeSCEV(constant));
    difference = add(std::move(difference), *value, number(sign));
  }
  region.edge.terms = difference.terms;
  llvm::append_range(region.provided, difference.provided);
  return region;
}

std::optional<Region> LinearAnalysis::continuing(const llvm::Loop& loop) {
  const llvm::ICmpInst* test = loop.getLatchCmpInst();
  if (test == nullptr || test->isEquality()) return std::nullopt;
  const bool continues_if_true = loop.getLoopLatch()->getTerminator()->getSuccessor(0) == loop.getHeader();
  auto region = where(continues_if_true ? test->getPredicate() : test->getInversePredicate(),
                      test->getOperand(0), test->getOperand(1));
  if (!region || region->edge.terms.size() != 1 ||
      as_constant(region->edge.coefficient({.loop = &loop})).value_or(0) >= 0)
    return std::nullopt;
  return region;
}

std::optional<Access> LinearAnalysis::access(llvm::Instruction& instruction) {
  llvm::Value* pointer = accessed_pointer(instruction);
  if (pointer == nullptr) return std::nullopt;
  const llvm::DataLayout& layout = instruction.getDataLayout();
  llvm::MapVector<llvm::Value*, llvm::APInt> indices;
  llvm::APInt constant(64, 0);
  Linear start;
  for (;;) {
    if (const auto* step = llvm::dyn_cast<llvm::GEPOperator>(pointer)) {
      if (!step->collectOffset(layout, 64, indices, constant)) return std::nullopt;
      pointer = step->getOperand(0);
    } else if (const auto walk = as_walk(*pointer, loops_)) {
      start.terms.emplace_back(Variable{.loop = walk->loop}, number(walk->step));
      pointer = walk->first;
    } else {
      break;
    }
  }
  const Slot* slot = item_.slot_at(pointer);
  if (slot == nullptr || slot->kind != SlotKind::buffer) return std::nullopt;
  // Other passes could not tell which stores such a pointer meets.
  if (!start.terms.empty() && !slot->is_read_only) return std::nullopt;

  start.constant = algebra_.getConstant(constant);
  Access result{&instruction, item_.input_of(pointer)->index, start, start,
                layout.getTypeStoreSize(accessed_type(instruction))};
  for (const auto& [index, scale] : indices) {
    const auto term = extended(index, /*is_signed=*/true);
    const auto extend = [&, &by = scale](std::optional<Linear>& sum) {
      sum = sum && term ? std::optional(add(*sum, *term, algebra_.getConstant(by))) : std::nullopt;
    };
    extend(result.offset);
    const bool has_id =
        term && llvm::any_of(term->terms, [](const auto& t) { return t.first.loop == nullptr; });
    if (has_id || scale.uge(slot->element.size)) extend(result.element_offset);
  }
  return result;
}

std::vector<Access> LinearAnalysis::accesses() {
  std::vector<Access> found;
  for (llvm::Instruction& instruction : llvm::instructions(*item_.function))
    if (auto one = access(instruction)) found.push_back(std::move(*one));
  return found;
}

}  // namespace kiln::gen
