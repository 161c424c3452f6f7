// The statements of a function, and the steps that take them from a tree with jumps to readable C.
#pragma once

#include "gpu/expression.hpp"
#include "gpu/names.hpp"

#include <llvm/IR/DebugInfoMetadata.h>

#include <vector>

namespace kiln::gen::gpu {

/// A place to jump to. Each scope and loop has a positive label; the end of a loop has its negative.
using Label = int;
inline constexpr Label function_end = 0;

struct Statement;
using Statements = std::vector<Statement>;

struct Statement {
  enum class Kind : std::uint8_t {
    simple,  ///< `text`.
    copy,    ///< The same, with no effect but on `target`.
    branch,  ///< On the condition `text`: `body`, else `otherwise`.
    loop,    ///< Repeats `body` while `text` holds, or for ever. A jump to `label` starts the next round.
    scope,   ///< Runs `body` once. A jump to `label` leaves it.
    jump     ///< To `label`. Once resolved, `text` is `break`, `continue` or `return`.
  };
  Kind kind = Kind::simple;
  std::string text = {};
  const llvm::DILocation* place = nullptr;
  std::string target = {};    ///< The variable that it assigns, or that a `for` counts with.
  Expression value = {};      ///< That it assigns.
  std::string opposite = {};  ///< Of a branch's condition.
  Label label = function_end;
  Statements body = {}, otherwise = {};
  std::string start = {}, step = {};           ///< Of a `for`.
  std::string unroll_if = {};                  ///< A condition for the preprocessor.
  std::vector<std::string> declarations = {};  ///< These go before it.

  [[nodiscard]] bool is(Kind which) const { return kind == which; }
};

struct Body {
  Statements statements;
  std::vector<Variable> variables;
};

inline Statement assign(Statement::Kind kind, const std::string& variable, const Expression& value,
                        const llvm::DILocation* place = nullptr) {
  return {kind, assignment(variable, value), place, variable, value};
}

inline Statement jump_to(Label label) { return {.kind = Statement::Kind::jump, .label = label}; }

/// Puts first the side of a branch that reads better there. False if neither side does anything.
bool order_sides(Statement& branch);

/// Makes each jump a fall-through, `break`, `continue` or `return`; one that leaves several levels sets a
/// flag.
void resolve_jumps(Body& body, Names& names);

/// Makes one variable of two that SSA form has split, where a copy joins them. Needs jumps resolved.
void merge_variables(Body& body);

/// Moves tests and counters to the heads of their loops. Needs jumps resolved.
void shape_loops(Statements& statements);

/// Declares each variable as late and as deep as it can be. Comes last.
void declare_variables(Body& body);

/// The text at one level of indentation, with `#line` wherever it stops following the user's file.
std::string render(const Statements& statements);

}  // namespace kiln::gen::gpu
