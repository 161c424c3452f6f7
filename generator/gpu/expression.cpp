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
  return {first + " " + operation.str() + " " + right.operand(least),
          precedence,
          left.sign,
          operation,
          left.text,
          right.text};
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
  if (!has_short_form || value.left != target) return target + " = " + value.text;
  const std::string operation = value.operation.str();
  if (value.precedence == Precedence::sum && llvm::StringRef(value.right).rtrim("uL") == "1")
    return operation + operation + target;
  return target + " " + operation + "= " + value.right;
}

llvm::SmallVector<llvm::StringRef> identifiers_in(llvm::StringRef text) {
  llvm::SmallVector<llvm::StringRef> identifiers;
  bool is_in_string = false;
  for (std::size_t at = 0; at < text.size();) {
    const llvm::StringRef word =
        text.drop_front(at).take_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
    const llvm::StringRef before = text.take_front(at);
    const llvm::StringRef after = text.drop_front(at + word.size());
    const bool is_member = before.ends_with(".") || before.ends_with("->") || before.ends_with("::");
    if (!word.empty() && !is_in_string && !is_member && !after.starts_with("::")) identifiers.push_back(word);
    is_in_string ^= text[at] == '"';
    at += text[at] == '\\' ? 2 : std::max<std::size_t>(word.size(), 1);
  }
  return identifiers;
}

}  // namespace kiln::gen::gpu
