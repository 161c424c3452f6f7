#include "gpu/statement.hpp"

#include <llvm/ADT/SetVector.h>

#include <map>

namespace kiln::gen::gpu {
namespace {

using Labels = llvm::SmallVector<Label>;
using Kind = Statement::Kind;

bool ends_in_jump(const Statements& statements) {
  return !statements.empty() && statements.back().is(Kind::jump);
}

bool jumps_to(const Statements& statements, Label label) {
  return llvm::any_of(statements, [&](const Statement& statement) {
    return statement.is(Kind::jump) ? statement.label == label
                                    : jumps_to(statement.body, label) || jumps_to(statement.otherwise, label);
  });
}

void retarget(Statements& statements, const Labels& from, Label to) {
  for (Statement& statement : statements) {
    if (statement.is(Kind::jump) && statement.label != function_end &&
        llvm::is_contained(from, statement.label))
      statement.label = to;
    retarget(statement.body, from, to);
    retarget(statement.otherwise, from, to);
  }
}

/// `next` has the labels that falling off the end of `statements` comes to.
void drop_needless_jumps(Statements& statements, const Labels& next) {
  if (ends_in_jump(statements) && llvm::is_contained(next, statements.back().label)) statements.pop_back();
  for (auto [index, statement] : llvm::enumerate(statements)) {
    Labels after = index + 1 == statements.size() ? next : Labels{};
    if (index + 2 == statements.size() && ends_in_jump(statements)) after = {statements.back().label};
    if (statement.is(Kind::loop)) {
      retarget(statement.body, after, -statement.label);
      after.clear();
    }
    if (!statement.is(Kind::branch)) after.push_back(statement.label);
    drop_needless_jumps(statement.body, after);
    drop_needless_jumps(statement.otherwise, after);
  }
}

std::size_t size_of(const Statements& statements) {
  std::size_t size = statements.size();
  for (const Statement& statement : statements)
    size += size_of(statement.body) + size_of(statement.otherwise);
  return size;
}

/// Dissolves the scopes that nothing leaves, and each `else` that follows a jump.
Statements flatten(Statements statements) {
  Statements flat;
  for (Statement& statement : statements) {
    statement.body = flatten(std::move(statement.body));
    statement.otherwise = flatten(std::move(statement.otherwise));
    if (statement.is(Kind::scope) && !jumps_to(statement.body, statement.label)) {
      llvm::move(statement.body, std::back_inserter(flat));
      continue;
    }
    if (statement.is(Kind::branch) && !order_sides(statement)) continue;
    Statements following =
        ends_in_jump(statement.body) ? std::exchange(statement.otherwise, {}) : Statements{};
    flat.push_back(std::move(statement));
    llvm::move(following, std::back_inserter(flat));
  }
  return flat;
}

class JumpResolver {
 public:
  JumpResolver(Body& body, Names& names) : body_(body), names_(names) {}

  /// `owner` is what a `break` here leaves. Adds to `escaping` the labels that lie beyond it.
  void resolve(Statements& statements, const Statement& owner, llvm::SetVector<Label>& escaping) {
    Statements resolved;
    for (Statement& statement : statements) {
      llvm::SetVector<Label> from_inside;
      const bool is_breakable = statement.is(Kind::loop) || statement.is(Kind::scope);
      resolve(statement.body, is_breakable ? statement : owner, is_breakable ? from_inside : escaping);
      resolve(statement.otherwise, owner, escaping);
      if (statement.is(Kind::jump) && !spell(statement, owner, escaping))
        resolved.push_back(set_flag(statement.label, "true"));
      for (const Label label : from_inside)
        if (std::abs(label) == owner.label) resolved.push_back(set_flag(label, "false"));
      resolved.push_back(std::move(statement));
      for (const Label label : from_inside) {
        Statement onward = jump_to(label);
        spell(onward, owner, escaping);
        resolved.push_back(
            {.kind = Kind::branch, .text = flag(label), .opposite = "!" + flag(label), .body = {onward}});
      }
    }
    statements = std::move(resolved);
  }

 private:
  /// False if the jump only gets out of `owner`, and has further to go.
  static bool spell(Statement& jump, const Statement& owner, llvm::SetVector<Label>& escaping) {
    jump.text = jump.label == function_end                          ? "return"
                : owner.is(Kind::loop) && jump.label == owner.label ? "continue"
                                                                    : "break";
    if (jump.label == function_end || std::abs(jump.label) == owner.label) return true;
    escaping.insert(jump.label);
    return false;
  }

  const std::string& flag(Label label) {
    std::string& name = flags_[label];
    if (name.empty()) name = body_.variables.emplace_back("bool", names_.local("leaving")).name;
    return name;
  }

  Statement set_flag(Label label, const char* value) { return assign(Kind::simple, flag(label), {value}); }

  Body& body_;
  Names& names_;
  std::map<Label, std::string> flags_;
};

}  // namespace

bool order_sides(Statement& branch) {
  const bool is_shorter_way_out =
      ends_in_jump(branch.otherwise) &&
      (!ends_in_jump(branch.body) || size_of(branch.otherwise) < size_of(branch.body));
  if (branch.body.empty() || is_shorter_way_out) {
    std::swap(branch.body, branch.otherwise);
    std::swap(branch.text, branch.opposite);
  }
  return !branch.body.empty();
}

void resolve_jumps(Body& body, Names& names) {
  drop_needless_jumps(body.statements, {function_end});
  body.statements = flatten(std::move(body.statements));
  llvm::SetVector<Label> escaping;
  JumpResolver(body, names).resolve(body.statements, {}, escaping);
}

}  // namespace kiln::gen::gpu
