#include "gpu/values.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/PatternMatch.h>

namespace kiln::gen::gpu {
namespace {

using llvm::CmpInst;
using llvm::Instruction;

llvm::StringRef symbol(unsigned opcode) {
  switch (opcode) {
    case Instruction::Add:
    case Instruction::FAdd: return "+";
    case Instruction::Sub:
    case Instruction::FSub: return "-";
    case Instruction::Mul:
    case Instruction::FMul: return "*";
    case Instruction::SDiv:
    case Instruction::UDiv:
    case Instruction::FDiv: return "/";
    case Instruction::SRem:
    case Instruction::URem: return "%";
    case Instruction::And: return "&";
    case Instruction::Or: return "|";
    case Instruction::Xor: return "^";
    case Instruction::Shl: return "<<";
    default: return ">>";
  }
}

/// Empty for a comparison of floats that no one operator makes.
llvm::StringRef symbol(CmpInst::Predicate predicate) {
  switch (CmpInst::isSigned(predicate) ? CmpInst::getUnsignedPredicate(predicate) : predicate) {
    case CmpInst::ICMP_EQ:
    case CmpInst::FCMP_OEQ: return "==";
    case CmpInst::ICMP_NE:
    case CmpInst::FCMP_UNE: return "!=";
    case CmpInst::ICMP_ULT:
    case CmpInst::FCMP_OLT: return "<";
    case CmpInst::ICMP_ULE:
    case CmpInst::FCMP_OLE: return "<=";
    case CmpInst::ICMP_UGT:
    case CmpInst::FCMP_OGT: return ">";
    case CmpInst::ICMP_UGE:
    case CmpInst::FCMP_OGE: return ">=";
    default: return "";
  }
}

Expression float_comparison(const Expression& left, CmpInst::Predicate predicate, const Expression& right) {
  if (!symbol(predicate).empty()) return binary(left, symbol(predicate), right);
  switch (predicate) {
    case CmpInst::FCMP_FALSE: return {"false"};
    case CmpInst::FCMP_ONE: return call("kiln::is_less_or_greater", {left, right});
    case CmpInst::FCMP_UNO: return call("kiln::is_unordered", {left, right});
    default: return unary("!", float_comparison(left, CmpInst::getInversePredicate(predicate), right));
  }
}

/// The sign that an instruction shows its integer operands and result to have had in the user's source.
std::optional<Sign> sign_shown_by(const llvm::Value& value) {
  const auto* instruction = llvm::dyn_cast<Instruction>(&value);
  if (instruction == nullptr) return std::nullopt;
  if (const auto* compare = llvm::dyn_cast<llvm::ICmpInst>(instruction);
      compare != nullptr && compare->isSigned())
    return Sign::with;
  switch (instruction->getOpcode()) {
    case Instruction::Add:
    case Instruction::Sub:
    case Instruction::Mul:
    case Instruction::Shl: return instruction->hasNoSignedWrap() ? Sign::with : Sign::without;
    case Instruction::SDiv:
    case Instruction::SRem:
    case Instruction::AShr: return Sign::with;
    case Instruction::UDiv:
    case Instruction::URem:
    case Instruction::LShr: return Sign::without;
    default: return std::nullopt;
  }
}

/// Either sign is right for a phi; the one that its neighbours show needs the fewest casts.
Sign guess_sign(const llvm::PHINode& phi) {
  int votes = 0;
  const auto vote = [&](const llvm::Value* neighbour) {
    if (const auto sign = sign_shown_by(*neighbour)) votes += *sign == Sign::with ? 1 : -1;
  };
  llvm::for_each(phi.operand_values(), vote);
  llvm::for_each(phi.users(), vote);
  return votes < 0 ? Sign::without : Sign::with;
}

}  // namespace

Values::Values(const Item& item, const llvm::Function& function, llvm::ArrayRef<std::string> argument_names,
               Context context, const Dialect& dialect, Types& types, Names& names, const Memory& memory)
    : item_(item),
      context_(std::move(context)),
      dialect_(dialect),
      types_(types),
      names_(names),
      memory_(memory),
      folding_(function) {
  for (const auto [argument, input, name] : llvm::zip_equal(function.args(), item.inputs, argument_names)) {
    if (argument.getType()->isPointerTy()) continue;
    const bool is_unsigned = input.kind == Input::Kind::length ||
                             (input.kind == Input::Kind::value &&
                              sign_of(item.declaration->slots[input.index].element) == Sign::without);
    add_variable(argument, name, is_unsigned ? Sign::without : Sign::with);
  }
  // In this order, all that an instruction other than a phi reads already has its variable.
  for (const llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&function)) {
    for (const Instruction& instruction : *block) {
      if (instruction.use_empty() || folding_.is_folded(instruction) ||
          llvm::isa<llvm::AllocaInst>(instruction))
        continue;
      if (instruction.getType()->isPointerTy()) {
        const Object& pointer = memory.object(instruction);
        variables_[&instruction] = {
            dialect.qualifiers(pointer.space, pointer.is_read_only) + Types::declare(pointer.type, "*"),
            pointer.name};
        continue;
      }
      const auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction);
      add_variable(instruction, names.local(user_name(instruction)),
                   phi != nullptr ? guess_sign(*phi) : compute(instruction).sign);
    }
  }
}

void Values::add_variable(const llvm::Value& value, std::string name, Sign sign) {
  const auto* exchange = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&value);
  const llvm::Value& typed = exchange != nullptr ? *exchange->getCompareOperand() : value;
  if (!has_both_signs(typed)) sign = Sign::without;
  variables_[&value] = {types_.scalar(typed.getType(), sign), std::move(name), sign};
}

const Variable* Values::variable(const llvm::Value& value) const {
  const auto* found = variables_.find(&value);
  return found != variables_.end() ? &found->second : nullptr;
}

std::string Values::effect(const Instruction& instruction) const {
  if (!instruction.mayHaveSideEffects()) return {};
  if (llvm::isa<llvm::FenceInst>(instruction)) return "__threadfence()";
  // A compiler warns of a member or a dereference whose value is dropped.
  if (llvm::isa<llvm::LoadInst>(instruction) ||
      (is_barrier(instruction) && !instruction.getType()->isVoidTy()))
    return cast("void", compute(instruction)).text;
  const auto* write = llvm::dyn_cast<llvm::StoreInst>(&instruction);
  return write != nullptr && write->isSimple() ? store(*write) : compute(instruction).text;
}

Expression Values::incoming(const llvm::PHINode& phi, const llvm::BasicBlock& from) const {
  const llvm::Value& value = *phi.getIncomingValueForBlock(&from);
  return phi.getType()->isPointerTy() ? pointer_for(memory_.object(phi), value)
                                      : held_as(value, variable(phi)->sign);
}

Expression Values::of(const llvm::Value& value) const {
  if (const Variable* named = variable(value)) return {named->name, Precedence::primary, named->sign};
  if (const auto* instruction = llvm::dyn_cast<Instruction>(&value)) return compute(*instruction);
  return held_as(value, Sign::with);
}

Expression Values::negation(const llvm::Value& condition) const {
  using namespace llvm::PatternMatch;
  if (folding_.is_folded(condition)) {
    if (const auto* compare = llvm::dyn_cast<CmpInst>(&condition))
      return comparison(*compare, compare->getInversePredicate());
    if (const llvm::Value* inner = nullptr; match(&condition, m_Not(m_Value(inner)))) return of(*inner);
  }
  return unary("!", of(condition));
}

/// The sign in which to combine two values where either would do.
Sign Values::common_sign(const llvm::Value& first, const llvm::Value& second) const {
  return of(llvm::isa<llvm::Constant>(first) ? second : first).sign;
}

/// The sign for an operation that LLVM has in a signed and an unsigned form. The optimiser prefers the
/// unsigned one for what it knows not to be negative, but the variables' own sign needs no casts.
Sign Values::sign_for(const Instruction& operation, bool is_signed) const {
  if (is_signed) return Sign::with;
  const auto is_never_negative = [&](const llvm::Value* value) {
    return llvm::isKnownNonNegative(value, operation.getDataLayout());
  };
  const llvm::Value& left = *operation.getOperand(0);
  return llvm::all_of(operation.operand_values(), is_never_negative)
             ? common_sign(left, *operation.getOperand(1))
             : Sign::without;
}

bool Values::is_safely_signed(const Instruction& arithmetic) const {
  return arithmetic.hasNoSignedWrap() && !folding_.may_be_speculated(arithmetic);
}

Expression Values::compute(const Instruction& instruction) const {
  if (const auto* operation = llvm::dyn_cast<llvm::BinaryOperator>(&instruction))
    return operation->isShift() ? shift(*operation) : arithmetic(*operation);
  if (const auto* compare = llvm::dyn_cast<CmpInst>(&instruction))
    return comparison(*compare, compare->getPredicate());
  if (const auto* select = llvm::dyn_cast<llvm::SelectInst>(&instruction)) return choice(*select);
  if (const auto* convert = llvm::dyn_cast<llvm::CastInst>(&instruction)) return conversion(*convert);
  if (const auto* callee = llvm::dyn_cast<llvm::CallInst>(&instruction)) return called(*callee);
  if (instruction.isAtomic() || instruction.isVolatile()) return atomic(instruction);
  switch (instruction.getOpcode()) {
    case Instruction::Load: return load(llvm::cast<llvm::LoadInst>(instruction));
    case Instruction::FNeg: return unary("-", of(*instruction.getOperand(0)));
    case Instruction::Freeze:
    case Instruction::ExtractValue: return of(*instruction.getOperand(0));
    default: llvm::report_fatal_error(llvm::Twine("the GPU printer met a ") + instruction.getOpcodeName());
  }
}

Expression Values::arithmetic(const llvm::BinaryOperator& operation) const {
  const llvm::Value& left = *operation.getOperand(0);
  const llvm::Value& right = *operation.getOperand(1);
  const unsigned opcode = operation.getOpcode();
  const unsigned bits = bits_of(operation);
  if (const auto* real = llvm::dyn_cast<llvm::ConstantFP>(&right);
      real != nullptr && opcode == Instruction::FAdd && real->isNegative() && !real->isNaN())
    return binary(of(left), "-", types_.literal(-real->getValue()));
  if (operation.getType()->isFloatingPointTy()) return binary(of(left), symbol(opcode), of(right));

  const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(&right);
  if (operation.isBitwiseLogicOp() && bits == 1) {
    if (opcode == Instruction::Xor && constant != nullptr && constant->isOne())
      return negation(left).having(Sign::without);
    return binary(of(left),
                  opcode == Instruction::And  ? "&&"
                  : opcode == Instruction::Or ? "||"
                                              : "!=",
                  of(right));
  }
  if (operation.isBitwiseLogicOp()) {
    const Sign sign = common_sign(left, right);
    if (opcode == Instruction::Xor && constant != nullptr && constant->isMinusOne())
      return wrapped(unary("~", as(left, sign)), bits);
    return binary(as(left, sign), symbol(opcode), as(right, sign));
  }
  const Sign sign = operation.isIntDivRem() ? sign_for(operation, sign_shown_by(operation) == Sign::with)
                    : is_safely_signed(operation) ? Sign::with
                                                  : Sign::without;
  if (opcode == Instruction::Sub && llvm::isa<llvm::ConstantInt>(left) &&
      llvm::cast<llvm::ConstantInt>(left).isZero())
    return wrapped(unary("-", widened(right, sign)), bits);
  if (opcode == Instruction::Add && constant != nullptr && constant->isNegative() &&
      !constant->isMinValue(true) && (sign == Sign::with || constant->getValue().isSignedIntN(16)))
    return wrapped(binary(widened(left, sign), "-", types_.literal(-constant->getValue(), sign)), bits);
  return wrapped(binary(widened(left, sign), symbol(opcode), as(right, sign)), bits);
}

Expression Values::shift(const llvm::BinaryOperator& operation) const {
  const llvm::Value& left = *operation.getOperand(0);
  const llvm::Value& right = *operation.getOperand(1);
  const unsigned bits = bits_of(operation);
  const auto* known = llvm::dyn_cast<llvm::ConstantInt>(&right);
  const std::uint64_t places = known != nullptr ? known->getLimitedValue(bits - 1) : 0;
  // C has no left shift of a negative number, and the user most likely wrote this product.
  if (operation.getOpcode() == Instruction::Shl && known != nullptr && places + 1 < bits &&
      is_safely_signed(operation))
    return wrapped(binary(widened(left, Sign::with), "*",
                          types_.literal(llvm::APInt::getOneBitSet(bits, places), Sign::with)),
                   bits);

  Expression amount = known != nullptr ? Expression{std::to_string(places)} : of(right);
  if (known == nullptr && folding_.may_be_speculated(operation))
    amount = binary(amount, "&", {std::to_string(container_bits(bits) - 1)});
  const unsigned opcode = operation.getOpcode();
  const Sign sign =
      opcode == Instruction::Shl ? Sign::without : sign_for(operation, opcode == Instruction::AShr);
  const Expression shifted = binary(widened(left, sign), symbol(opcode), amount);
  return opcode == Instruction::LShr && sign == Sign::without && bits > 16 ? shifted : wrapped(shifted, bits);
}

Expression Values::comparison(const CmpInst& compare, CmpInst::Predicate predicate) const {
  const llvm::Value& left = *compare.getOperand(0);
  const llvm::Value& right = *compare.getOperand(1);
  if (left.getType()->isPointerTy())
    return pointer_comparison(compare, symbol(predicate)).having(Sign::without);
  if (CmpInst::isFPPredicate(predicate))
    return float_comparison(of(left), predicate, of(right)).having(Sign::without);
  const Sign sign = CmpInst::isEquality(predicate) ? common_sign(left, right)
                                                   : sign_for(compare, CmpInst::isSigned(predicate));
  return binary(as(left, sign), symbol(predicate), as(right, sign)).having(Sign::without);
}

Expression Values::choice(const llvm::SelectInst& select) const {
  using namespace llvm::PatternMatch;
  const llvm::Value& when_true = *select.getTrueValue();
  const llvm::Value& when_false = *select.getFalseValue();
  const Expression condition = of(*select.getCondition());
  if (select.getType()->isPointerTy()) {
    const Object& pointer = memory_.object(select);
    return conditional(condition, pointer_for(pointer, when_true), pointer_for(pointer, when_false));
  }
  if (match(&select, m_LogicalAnd())) return binary(condition, "&&", of(when_true));
  if (match(&select, m_LogicalOr())) return binary(condition, "||", of(when_false));
  const Sign sign = common_sign(when_true, when_false);
  return conditional(condition, as(when_true, sign), as(when_false, sign));
}

}  // namespace kiln::gen::gpu
