#include "gpu/statement.hpp"

#include <llvm/ADT/STLExtras.h>

namespace kiln::gen::gpu {
namespace {

bool has_continue(const Statements& statements) {
  return llvm::any_of(statements, [](const Statement& statement) {
    return statement.text == "continue" ||
           (statement.is(Statement::Kind::branch) &&
            (has_continue(statement.body) || has_continue(statement.otherwise)));
  });
}

void lift_test(Statement& loop) {
  if (!loop.text.empty() || loop.body.empty()) return;
  const Statement& test = loop.body.front();
  if (!test.is(Statement::Kind::branch) || test.body.front().text != "break") return;
  loop.text = test.opposite;
  loop.place = test.place;
  loop.body.erase(loop.body.begin());
}

/// Takes the counter's first value from among the copies that `before` ends with.
void lift_counter(Statement& loop, Statements& before) {
  if (loop.body.empty() || has_continue(loop.body)) return;
  const Statement& step = loop.body.back();
  if (!step.is(Statement::Kind::copy) || !mentions(loop.text, step.target)) return;
  const auto start = std::find_if(before.rbegin(), before.rend(), [&](const Statement& each) {
    return !each.is(Statement::Kind::copy) || each.target == step.target;
  });
  const auto depends = [&](const Statement& later) {
    return mentions(later.text, start->target) || mentions(start->text, later.target);
  };
  if (start == before.rend() || !start->is(Statement::Kind::copy) ||
      std::any_of(before.rbegin(), start, depends))
    return;
  loop.target = step.target;
  loop.start = start->text;
  loop.step = step.text;
  loop.body.pop_back();
  before.erase(std::next(start).base());
}

}  // namespace

void shape_loops(Statements& statements) {
  Statements shaped;
  for (Statement& statement : statements) {
    shape_loops(statement.body);
    shape_loops(statement.otherwise);
    if (statement.is(Statement::Kind::loop)) {
      lift_test(statement);
      lift_counter(statement, shaped);
    }
    shaped.push_back(std::move(statement));
  }
  statements = std::move(shaped);
}

}  // namespace kiln::gen::gpu
