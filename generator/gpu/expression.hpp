// The text of a C expression, with what it takes to put parentheses only where they help.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringRef.h>

#include <cstdint>
#include <string>

namespace kiln::gen::gpu {

enum class Precedence : std::uint8_t {
  conditional,
  logical,
  bitwise,
  comparison,
  shift,
  sum,
  product,
  unary,
  primary
};

/// LLVM's integers have no sign, and C's have.
enum class Sign : bool { without, with };

struct Expression {
  std::string text;
  Precedence precedence = Precedence::primary;
  Sign sign = Sign::with;
  /// The parts of a binary expression.
  llvm::StringRef operation = {};
  std::string left = {}, right = {};

  [[nodiscard]] Expression having(Sign new_sign) const;
  /// The text, in parentheses unless it binds at least this tightly.
  [[nodiscard]] std::string operand(Precedence least) const;
};

struct Variable {
  std::string type, name;
  Sign sign = Sign::with;
};

/// `operation` must outlive the result. These three take their sign from the first value.
Expression binary(const Expression& left, llvm::StringRef operation, const Expression& right);
Expression unary(llvm::StringRef operation, const Expression& operand);
Expression conditional(const Expression& condition, const Expression& when_true,
                       const Expression& when_false);

Expression cast(llvm::StringRef type, const Expression& operand);
Expression call(llvm::StringRef function, llvm::ArrayRef<Expression> arguments);

/// `target = value`, or its short form such as `target += 2`.
std::string assignment(const std::string& target, const Expression& value);

/// Each identifier in a piece of source that may name a variable.
llvm::SmallVector<llvm::StringRef> identifiers_in(llvm::StringRef text);

inline bool mentions(llvm::StringRef text, llvm::StringRef variable) {
  return llvm::is_contained(identifiers_in(text), variable);
}

}  // namespace kiln::gen::gpu
