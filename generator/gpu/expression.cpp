#include "gpu/expression.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>

namespace kiln::gen::gpu {
namespace {

Precedence precedence_of(llvm::StringRef operation) {
  return llvm::StringSwitch<Precedence>(operation)
      .Cases("*", "/", "%", Precedence::product)
      .Cases("+", "-", Precedence::sum)
      .Cases("<<", ">>", Precedence::shift)
      .Cases("&", "|", "^", Precedence::bitwise)
      .Cases("&&", "||", Precedence::logical)
      .Default(Precedence::comparison);
}

/// Stricter than C where few people remember its rules.
Precedence least_for_operands(Precedence operation) {
  switch (operation) {
    case Precedence::logical: return Precedence::comparison;
    case Precedence::comparison: return Precedence::sum;
    case Precedence::sum: return Precedence::product;
    default: return Precedence::unary;
  }
}

}  // namespace

Expression Expression::having(Sign new_sign) const {
  Expression copy = *this;
  copy.sign = new_sign;
  return copy;
}

std::string Expression::operand(Precedence least) const {
  return precedence < least ? "(" + text + ")" : text;
}

Expression binary(const Expression& left, llvm::StringRef operation, const Expression& right) {
  const Precedence precedence = precedence_of(operation);
  const Precedence least = least_for_operands(precedence);
  const bool chains = left.precedence == precedence && precedence != Precedence::comparison &&
                      (precedence >= Precedence::sum || left.operation == operation);
  const std::string first = chains ? left.text : left.operand(least);
  return {first + " " + operation.str() + " " + right.operand(least), precedence, left.sign, operation,
          first.size()};
}

Expression unary(llvm::StringRef operation, const Expression& operand) {
  const bool would_merge = llvm::StringRef(operand.text).starts_with(operation);
  return {operation.str() + operand.operand(would_merge ? Precedence::primary : Precedence::unary),
          Precedence::unary, operand.sign};
}

Expression conditional(const Expression& condition, const Expression& when_true,
                       const Expression& when_false) {
  return {condition.operand(Precedence::logical) + " ? " + when_true.operand(Precedence::logical) + " : " +
              when_false.text,
          Precedence::conditional, when_true.sign};
}

Expression cast(llvm::StringRef type, const Expression& operand) {
  return {"(" + type.str() + ")" + operand.operand(Precedence::unary), Precedence::unary};
}

Expression call(llvm::StringRef function, llvm::ArrayRef<Expression> arguments) {
  const auto texts =
      llvm::map_range(arguments, [](const Expression& each) -> llvm::StringRef { return each.text; });
  return {function.str() + "(" + llvm::join(texts, ", ") + ")"};
}

std::string assignment(const std::string& target, const Expression& value) {
  const bool has_short_form =
      value.precedence == Precedence::bitwise || value.precedence > Precedence::comparison;
  if (!has_short_form || llvm::StringRef(value.text).take_front(value.left_size) != target)
    return target + " = " + value.text;
  const std::string operation = value.operation.str();
  const std::string right = value.text.substr(value.left_size + operation.size() + 2);
  if (value.precedence == Precedence::sum && right == "1") return operation + operation + target;
  return target + " " + operation + "= " + right;
}

llvm::SmallVector<llvm::StringRef> identifiers_in(llvm::StringRef text) {
  const auto is_in_word = [](char c) { return llvm::isAlnum(c) || c == '_'; };
  llvm::SmallVector<llvm::StringRef> identifiers;
  while (!text.empty()) {
    const llvm::StringRef gap = text.take_until(is_in_word);
    const llvm::StringRef word = text.drop_front(gap.size()).take_while(is_in_word);
    if (!word.empty() && !gap.ends_with(".") && !gap.ends_with("::")) identifiers.push_back(word);
    text = text.drop_front(gap.size() + word.size());
  }
  return identifiers;
}

}  // namespace kiln::gen::gpu
